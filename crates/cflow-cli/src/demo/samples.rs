//! The demo's project, for each tool chain that cflow can be installed with.

/// A small project with a wrong `discount`, on the second line of `code`, and a red test of it.
pub(super) struct Sample {
    pub(super) language: &'static str,
    /// What must be on `PATH`.
    pub(super) program: &'static str,
    /// The program's arguments that run the test.
    pub(super) arguments: &'static str,
    /// How a comment begins.
    pub(super) comment: &'static str,
    pub(super) code: File,
    pub(super) test: File,
    pub(super) others: &'static [File],
}

pub(super) struct File {
    pub(super) path: &'static str,
    pub(super) text: &'static str,
}

/// In the order in which they are preferred. Python has another name on Windows.
pub(super) const SAMPLES: [Sample; 4] =
    [RUST, JAVASCRIPT, PYTHON, Sample { program: "python", ..PYTHON }];

const RUST: Sample = Sample {
    language: "Rust",
    program: "cargo",
    arguments: "test --offline",
    comment: "//",
    code: File {
        path: "src/lib.rs",
        text: "\
pub fn discount(price: u32, percent: u32) -> u32 {
    price - percent
}
",
    },
    test: File {
        path: "tests/price.rs",
        text: "\
#[test]
fn discount_is_a_percentage() {
    assert_eq!(shop::discount(200, 10), 180);
}
",
    },
    others: &[File {
        path: "Cargo.toml",
        text: "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[workspace]\n",
    }],
};

const JAVASCRIPT: Sample = Sample {
    language: "JavaScript",
    program: "node",
    arguments: "--test",
    comment: "//",
    code: File {
        path: "src/shop.mjs",
        text: "\
export function discount(price, percent) {
  return price - percent
}
",
    },
    test: File {
        path: "tests/price.test.mjs",
        text: "\
import assert from 'node:assert'
import test from 'node:test'
import { discount } from '../src/shop.mjs'

test('the discount is a percentage', () => {
  assert.equal(discount(200, 10), 180)
})
",
    },
    others: &[],
};

const PYTHON: Sample = Sample {
    language: "Python",
    program: "python3",
    arguments: "-m unittest",
    comment: "#",
    code: File {
        path: "src/shop.py",
        text: "\
def discount(price, percent):
    return price - percent
",
    },
    test: File {
        path: "tests/test_price.py",
        text: "\
import unittest

from src.shop import discount


class Price(unittest.TestCase):
    def test_discount_is_a_percentage(self):
        self.assertEqual(discount(200, 10), 180)
",
    },
    others: &[File { path: "tests/__init__.py", text: "" }],
};
