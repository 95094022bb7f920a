<?xml version="1.0" encoding="UTF-8"?>
<testsuite tests="3" skipped="0" errors="0" failures="1" id="0" name="widgets" time="0.000147">
<testcase assertions="1" classname="matrix" name="identity" time="7.1e-05">
<system-out><![CDATA[INFO:
- file   : b.cpp
- line   : 5
- message: check true has passed

]]></system-out>
</testcase>
<testcase assertions="1" classname="matrix" name="inverse" time="3.2e-05">
<failure message="failure" type="assertion error"><![CDATA[
ASSERTION FAILURE:
- file   : b.cpp
- line   : 6
- message: check 1+1 == 3 has failed [2 != 3]

]]></failure><system-err><![CDATA[Failures detected in:
- test case: matrix/inverse
- file: b.cpp
- line: 6
]]></system-err>
</testcase>
<testcase assertions="1" name="version" time="2.4e-05">
<system-out><![CDATA[INFO:
- file   : b.cpp
- line   : 8
- message: check true has passed

]]></system-out>
</testcase>
</testsuite>