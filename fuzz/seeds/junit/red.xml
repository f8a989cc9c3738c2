<testsuite name="s"><testsuite name="inner" tests="1"><testcase name="x" status="run"><failure message="1&#10;2"><![CDATA[<no>]]></failure></testcase></testsuite><!-- c --><error/></testsuite>
