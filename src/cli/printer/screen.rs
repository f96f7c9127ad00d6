//! Standard error, with room below its last line for a view that is drawn over and over.

use console::{Term, measure_text_width};

pub(super) struct Screen {
    term: Term,
    drawn: Vec<String>,
}

// With standard error closed there is nobody to tell, and the work should go on.
impl Screen {
    pub(super) fn new() -> Self {
        Self {
            term: Term::buffered_stderr(),
            drawn: Vec::new(),
        }
    }

    pub(super) fn can_redraw(&self) -> bool {
        self.term.is_term() && !console::is_dumb()
    }

    pub(super) fn columns(&self) -> usize {
        self.term.size().1.into()
    }

    pub(super) fn rows(&self) -> usize {
        self.term.size().0.into()
    }

    /// Writes lines that stay, and puts `view` in place of the last one.
    pub(super) fn write(&mut self, lines: &[String], view: Vec<String>) {
        if lines.is_empty() && view == self.drawn {
            return;
        }
        if !self.drawn.is_empty() {
            // A terminal that was made narrower has wrapped them.
            let columns = self.columns().max(1);
            let rows = |line: &String| measure_text_width(line).div_ceil(columns).max(1);
            let _ = self.term.move_cursor_up(self.drawn.iter().map(rows).sum());
            let _ = self.term.clear_to_end_of_screen();
        }
        for line in lines.iter().chain(&view) {
            let _ = self.term.write_line(line);
        }
        let _ = self.term.flush();
        self.drawn = view;
    }
}
