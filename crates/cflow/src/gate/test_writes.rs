//! Keeps what the tests of a work tree have been seen to write in it.

use cflow_core::Result;
use cflow_gate::outputs::TestWrites;

use super::ledger::{Ledger, Stream};
use super::records::{RewrittenByTests, TestOutputs};

impl Ledger<'_> {
    pub(super) fn test_writes(&mut self, root: &str) -> Result<TestWrites> {
        let tree = Stream::of_tree(root);
        let outputs: Vec<_> = self.last_payload::<TestOutputs, _>(&tree)?.unwrap_or_default();
        let rewritten = self.last_payload::<RewrittenByTests, _>(&tree)?.unwrap_or_default();
        Ok(TestWrites { outputs: outputs.into_iter().collect(), rewritten })
    }

    pub(super) fn save_test_writes(&mut self, tree: &Stream, writes: &TestWrites) -> Result<()> {
        let TestWrites { outputs, rewritten } = writes;
        self.add_with(tree, &TestOutputs { count: outputs.len() }, &Vec::from_iter(outputs))?;
        if !rewritten.is_empty() {
            self.add_with(tree, &RewrittenByTests { count: rewritten.len() }, rewritten)?;
        }
        Ok(())
    }
}
