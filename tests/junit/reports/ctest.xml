<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="6"
	failures="2"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2027-01-02T13:56:01"
	>
	<testcase name="rect.area" classname="rect.area" time="0.00885025" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Rect.Area
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Rect
[ RUN      ] Rect.Area
[       OK ] Rect.Area (0 ms)
[----------] 1 test from Rect (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="rect.grow" classname="rect.grow" time="0.00591569" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Rect.Grow
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Rect
[ RUN      ] Rect.Grow
g.cpp:3: Failure
Expected equality of these values:
  40+1
    Which is: 41
  42
g.cpp:3: Failure
Value of: false
  Actual: false
Expected: true
[  FAILED  ] Rect.Grow (0 ms)
[----------] 1 test from Rect (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 0 tests.
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Rect.Grow

 1 FAILED TEST
</system-out>
	</testcase>
	<testcase name="login" classname="login" time="0.006819" status="fail">
		<failure message=""/>
		<system-out>password is hunter2
</system-out>
	</testcase>
	<testcase name="gpu" classname="gpu" time="0.00163945" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="old" classname="old" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="missing" classname="missing" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: no_such_tool</system-out>
	</testcase>
</testsuite>
