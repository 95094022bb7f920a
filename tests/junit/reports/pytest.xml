<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="1" tests="5" time="0.057" timestamp="2027-01-02T13:43:13.143216+00:00" hostname="vm"><testcase classname="tests.test_a.TestBox" name="test_area" time="0.001"><failure message="assert (2 * 3) == 7">self = &lt;test_a.TestBox object at 0x7fa4cfc3ce50&gt;

    def test_area(self):
&gt;       assert 2 * 3 == 7
E       assert (2 * 3) == 7

tests/test_a.py:4: AssertionError</failure></testcase><testcase classname="tests.test_a" name="test_ok[1.5]" time="0.001" /><testcase classname="tests.test_a" name="test_known" time="0.001"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.test_a" name="test_both" time="0.000"><failure message="assert 0">dirty = None

&gt;   def test_both(dirty): assert 0
                          ^^^^^^^^
E   assert 0

tests/test_a.py:13: AssertionError</failure></testcase><testcase classname="tests.test_a" name="test_both" time="0.000"><error message="failed on teardown with &quot;OSError: busy&quot;">@pytest.fixture
    def dirty():
        yield
&gt;       raise OSError("busy")
E       OSError: busy

tests/test_a.py:12: OSError</error></testcase></testsuite></testsuites>