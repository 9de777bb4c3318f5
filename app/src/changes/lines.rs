//! The lines of a diff, in one column or two.

use crate::erasing::Erase;
use crate::parts::{Slot, boxed, spans};
use leptos::prelude::*;
use sightline_screen::pages::changes::{DiffLine, LinePlace, side_by_side};

#[derive(Clone, Copy)]
pub(super) enum Layout {
    Unified,
    Split,
}

/// Of the line whose number this is.
pub(super) fn place_of(element: &web_sys::Element) -> Option<LinePlace> {
    element.get_attribute("data-place")?.parse().ok()
}

fn line(line: &DiffLine, number: Option<u32>) -> AnyView {
    let class = match (line.old, line.new, line.is_moved) {
        (None, _, false) => "line added",
        (None, _, true) => "line added moved",
        (_, None, false) => "line removed",
        (_, None, true) => "line removed moved",
        _ => "line",
    };
    view! { <div class=class><i data-place=line.place().to_string()>{number}</i><code>{spans(&line.spans)}</code></div> }.erased()
}

/// `attached` gives what stands below a line, and with no place what stands below them all.
pub(super) fn diff_lines(lines: &[&DiffLine], layout: Layout, attached: &dyn Fn(Option<LinePlace>) -> Slot) -> AnyView {
    let below = |place: Option<LinePlace>| attached(place).map(|content| boxed("attached blocks", vec![Some(content)]));
    let mut rows: Vec<AnyView> = Vec::new();
    match layout {
        Layout::Unified => {
            for it in lines {
                rows.push(line(it, Some(it.place().number)));
                rows.extend(below(Some(it.place())));
            }
        }
        Layout::Split => {
            for [old, new] in side_by_side(lines) {
                let halves = [old.map(|it| line(it, it.old)), new.map(|it| line(it, it.new))];
                rows.push(boxed(
                    "pair",
                    halves.map(|half| half.or_else(|| Some(boxed("line absent", Vec::new())))).into(),
                ));
                let own = old.filter(|it| it.is_changed()).into_iter().chain(new);
                rows.extend(own.filter_map(|it| below(Some(it.place()))));
            }
        }
    }
    rows.extend(below(None));
    rows.erased()
}
