//! A drawing as SVG, for where no script runs. The style sheet colours it.

use sightline_model::page::{Block, Drawing, DrawnNode};

const HEIGHT: i32 = 30;

pub(crate) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Left, top, right and bottom.
fn bounds<'a>(nodes: impl Iterator<Item = &'a DrawnNode>) -> [i32; 4] {
    let own = nodes.map(|it| [it.x - it.width / 2, it.y - HEIGHT / 2, it.x + it.width / 2, it.y + HEIGHT / 2]);
    own.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]).unwrap_or_default()
}

pub fn picture(description: &str, drawing: &Drawing) -> Block {
    let is_box = |node: &&DrawnNode| node.classes.iter().any(|class| class == "file");
    let (boxes, nodes): (Vec<_>, Vec<_>) = drawing.nodes.iter().partition(is_box);
    let [left, top, right, bottom] = bounds(nodes.iter().copied());
    let (width, height) = (right - left + 90, bottom - top + 70);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="{} {} {width} {height}" width="{width}"><marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>"#,
        left - 20,
        top - 35
    );
    let mut shape = |node: &DrawnNode, [left, top, right, bottom]: [i32; 4], text_y: i32| {
        let (classes, title, label, middle) =
            (escape(&node.classes.join(" ")), escape(&node.title), escape(&node.label), (left + right) / 2);
        svg += &format!(
            r#"<g class="{classes}"><title>{title}</title><rect x="{left}" y="{top}" width="{}" height="{}" rx="6"/><text x="{middle}" y="{text_y}">{label}</text></g>"#,
            right - left,
            bottom - top
        );
    };
    for file in boxes {
        let [left, top, right, bottom] =
            bounds(nodes.iter().copied().filter(|it| it.parent.as_ref() == Some(&file.id)));
        shape(file, [left - 7, top - 7, right + 7, bottom + 7], top - 12);
    }
    nodes.iter().for_each(|&node| shape(node, bounds([node].into_iter()), node.y + 4));
    for edge in &drawing.edges {
        let end = |id: &str| nodes.iter().find(|node| node.id == id);
        let Some((from, to)) = end(&edge.from).zip(end(&edge.to)) else { continue };
        let (y1, y2, side) = (from.y, to.y, if to.x >= from.x { 1 } else { -1 });
        let curve = match from.x + side * from.width / 2 {
            x if to.x == from.x && (y2 - y1).abs() < 70 && y2 > y1 => {
                format!("M{} {}V{}", x - from.width / 2, y1 + HEIGHT / 2, y2 - HEIGHT / 2)
            }
            x if to.x == from.x => {
                format!("M{x} {y1}C{0} {y1} {0} {y2} {x} {y2}", x + 30 + ((y2 - y1).abs() / 8).min(35))
            }
            x => format!(
                "M{x} {y1}C{0} {y1} {0} {y2} {1} {y2}",
                (x + to.x - side * to.width / 2) / 2,
                to.x - side * to.width / 2
            ),
        };
        svg += &format!(
            r#"<path class="edge {}" d="{curve}" marker-end="url(#tip)"><title>{}</title></path>"#,
            escape(&edge.classes.join(" ")),
            escape(&edge.title)
        );
    }
    Block::Picture(description.into(), svg + "</svg>")
}
