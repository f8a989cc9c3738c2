<?xml version="1.0"?>
<testsuites><testsuite name="s" tests="2"><testcase classname="a::b" name="x &amp; y"/><testcase name="z"><skipped/></testcase></testsuite></testsuites>
