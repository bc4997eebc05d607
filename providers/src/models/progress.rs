//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::io::IsTerminal;

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

/// Smaller files are done before a bar could be read.
const WORTH_SHOWING: u64 = 4 << 20;

pub(super) enum Progress {
    Bar(ProgressBar),
    Lines { label: String, total: u64, tenths: u64 },
    Silent,
}

impl Progress {
    pub fn new(label: String, total: u64) -> Self {
        if total < WORTH_SHOWING {
            return Self::Silent;
        }
        eprintln!("{label} ({})", HumanBytes(total));
        if !std::io::stderr().is_terminal() {
            return Self::Lines { label, total, tenths: 0 };
        }
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left");
        let bar = ProgressBar::new(total).with_style(style.expect("the template is valid"));
        Self::Bar(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn reach(&mut self, bytes: u64) {
        match self {
            Self::Bar(bar) => bar.set_position(bytes),
            Self::Lines { label, total, tenths } if bytes * 10 / *total > *tenths => {
                *tenths = bytes * 10 / *total;
                eprintln!("{label}: {}%", *tenths * 10);
            }
            Self::Lines { .. } | Self::Silent => {}
        }
    }
}
