//! Finds the stretches of one text that follow another. It compares letters and not words, since
//! "J, X, 412" is heard as "JX412".

/// Unrelated English rarely aligns this well.
const CONVINCING_SCORE: i32 = 10;
/// Beside a convincing stretch, one good word is enough.
const SUPPORTING_SCORE: i32 = 5;
/// A stretch ends when its score falls this far, or a long one would swallow somebody else's sentence.
const LONGEST_FALL: i32 = 6;

/// For each letter heard, whether it lies in a stretch that follows what was spoken.
pub(crate) fn aligned_letters(heard: &[char], spoken: &[char]) -> Vec<bool> {
    let mut marks = vec![false; heard.len()];
    mark(heard, spoken, CONVINCING_SCORE, &mut marks);
    marks
}

/// Marks the best stretch, and then the best on either side of it.
fn mark(heard: &[char], spoken: &[char], needed: i32, marks: &mut [bool]) {
    let best = best_stretch(heard, spoken);
    let covers_most = best.score >= 4 && 2 * best.score as usize >= heard.len().min(spoken.len());
    if best.score >= needed || covers_most {
        let ((heard_start, spoken_start), (heard_end, spoken_end)) = (best.start, best.end);
        marks[heard_start..heard_end].fill(true);
        mark(&heard[..heard_start], &spoken[..spoken_start], SUPPORTING_SCORE, &mut marks[..heard_start]);
        mark(&heard[heard_end..], &spoken[spoken_end..], SUPPORTING_SCORE, &mut marks[heard_end..]);
    }
}

/// Places are pairs of indices: heard, and spoken.
#[derive(Clone, Copy, Default)]
struct Stretch {
    score: i32,
    peak: i32,
    start: (usize, usize),
    end: (usize, usize),
}

/// Smith-Waterman: a point for a letter that matches, one off if it differs, two if it has no partner.
fn best_stretch(heard: &[char], spoken: &[char]) -> Stretch {
    let empty = |at| Stretch { start: at, end: at, ..Stretch::default() };
    let better = |best: Stretch, next: Stretch| if next.score > best.score { next } else { best };
    let mut best = Stretch::default();
    let mut above: Vec<_> = (0..=spoken.len()).map(|column| empty((0, column))).collect();
    for (row, heard_letter) in heard.iter().enumerate() {
        let mut current = vec![empty((row + 1, 0))];
        for (column, spoken_letter) in spoken.iter().enumerate() {
            let end = (row + 1, column + 1);
            let point = if heard_letter == spoken_letter { 1 } else { -1 };
            let cell = [(above[column], point), (above[column + 1], -2), (current[column], -2)]
                .into_iter()
                .map(|(from, change)| {
                    let score = from.score + change;
                    Stretch { score, peak: from.peak.max(score), start: from.start, end }
                })
                .filter(|stretch| stretch.peak - stretch.score <= LONGEST_FALL)
                .fold(empty(end), better);
            best = better(best, cell);
            current.push(cell);
        }
        above = current;
    }
    best
}
