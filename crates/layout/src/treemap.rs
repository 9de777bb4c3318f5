//! Divides a rectangle by size, into pieces that are as square as they can be (Bruls, Huizing and van Wijk's method).

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rectangle {
    pub fn area(self) -> f64 {
        self.width * self.height
    }

    fn transposed(self) -> Self {
        Self { left: self.top, top: self.left, width: self.height, height: self.width }
    }
}

/// The ratio of long to short side of the thinnest piece, if these areas shared a strip of this length.
fn worst_ratio(areas: &[f64], length: f64) -> f64 {
    let thickness = areas.iter().sum::<f64>() / length;
    let ratio = |area: &f64| (area / thickness.powi(2)).max(thickness.powi(2) / area);
    areas.iter().map(ratio).fold(1.0, f64::max)
}

/// One piece for each size, in order. The sizes are above zero, and the largest comes first.
pub fn treemap(sizes: &[f64], mut room: Rectangle) -> Vec<Rectangle> {
    let scale = room.area() / sizes.iter().sum::<f64>();
    let areas: Vec<f64> = sizes.iter().map(|size| size * scale).collect();
    let mut pieces = Vec::new();
    while pieces.len() < areas.len() {
        let rest = &areas[pieces.len()..];
        // A strip runs along the shorter side, which is taken for the height.
        let is_tall = room.height > room.width;
        let turned = |it: Rectangle| if is_tall { it.transposed() } else { it };
        let wide = turned(room);
        let improves =
            |&count: &usize| worst_ratio(&rest[..=count], wide.height) <= worst_ratio(&rest[..count], wide.height);
        let strip = &rest[..=(1..rest.len()).take_while(improves).count()];
        let width = strip.iter().sum::<f64>() / wide.height;
        let mut top = wide.top;
        for height in strip.iter().map(|area| area / width) {
            pieces.push(turned(Rectangle { left: wide.left, top, width, height }));
            top += height;
        }
        room = turned(Rectangle { left: wide.left + width, width: wide.width - width, ..wide });
    }
    pieces
}
