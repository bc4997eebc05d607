//! Rectangles, which may reach beyond the screen.

use std::ops::Range;

use super::Region;

#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub left: i32,
    pub top: i32,
    right: i32,
    bottom: i32,
}

impl Area {
    pub fn new(left: i32, top: i32, width: u32, height: u32) -> Self {
        Self {
            left,
            top,
            right: left.saturating_add_unsigned(width),
            bottom: top.saturating_add_unsigned(height),
        }
    }

    pub fn width(self) -> u32 {
        self.right.abs_diff(self.left)
    }

    pub fn height(self) -> u32 {
        self.bottom.abs_diff(self.top)
    }

    /// If they do not meet, an empty area on the edge of `other`.
    pub fn shared_with(self, other: Self) -> Self {
        let across = |x: i32| x.clamp(other.left, other.right);
        let down = |y: i32| y.clamp(other.top, other.bottom);
        Self {
            left: across(self.left),
            top: down(self.top),
            right: across(self.right),
            bottom: down(self.bottom),
        }
    }

    pub fn within(self, width: u32, height: u32) -> Self {
        self.shared_with(Self::new(0, 0, width, height))
    }

    /// Counted from the top left of `other`.
    pub fn seen_from(self, other: Self) -> Self {
        Self::new(self.left - other.left, self.top - other.top, self.width(), self.height())
    }

    pub fn scaled(self, scale: f64) -> Self {
        let [left, top, right, bottom] = [self.left, self.top, self.right, self.bottom]
            .map(|edge| (f64::from(edge) * scale).round() as i32);
        Self { left, top, right, bottom }
    }

    /// Where its rows are among the pixels of a picture that it lies `within`.
    pub fn rows(self, picture_width: usize) -> impl Iterator<Item = Range<usize>> {
        (self.top..self.bottom).map(move |y| {
            let start = y as usize * picture_width + self.left as usize;
            start..start + self.width() as usize
        })
    }
}

impl From<Region> for Area {
    fn from(Region { x, y, width, height }: Region) -> Self {
        Self::new(x.into(), y.into(), width.into(), height.into())
    }
}
