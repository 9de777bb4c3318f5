//! What a change reaches: the session's, or one that is only imagined.

use super::view::{Entity, SessionView};
use crate::blocks::*;
use sightline_code::Symbol;
use sightline_model::page::Block;
use sightline_model::text::count;
use sightline_model::{CONFIDENT, Verdict};
use sightline_query::impact::{Affected, Direction, Impact, MAX_AFFECTED};

const MAX_ROWS: usize = 25;

impl<'a> SessionView<'a> {
    pub fn direction(&self) -> Direction {
        if self.address.get("direction") == "down" { Direction::Downstream } else { Direction::Upstream }
    }

    pub fn impact(&self, subjects: &[Entity<'a>], is_of_one: bool, depth: u32) -> Vec<Block> {
        let of = if is_of_one {
            code(subjects[0].name)
        } else {
            label(format!("the session's {}", count(subjects.len(), "change")))
        };
        let mut blocks = vec![
            Block::Heading(2, vec![label("Impact of"), of]),
            buttons(choices(self.address, "direction", &[("", "Upstream"), ("down", "Downstream")])),
        ];
        let Some(code) = self.code else {
            blocks.push(banner(label("Unknown: there is no repository to look in."), Verdict::Amber));
            return blocks;
        };
        let (is_upstream, assumed) = (self.direction() == Direction::Upstream, self.address.get("assume"));
        if is_of_one && is_upstream {
            blocks.push(buttons([muted("What if")].into_iter().chain(choices(
                self.address,
                "assume",
                &[("", "its body changed"), ("signature", "its signature did"), ("delete", "it were deleted")],
            ))));
        }
        // What called a deleted symbol is where its impact starts.
        let stranded = subjects
            .iter()
            .filter(|it| it.is_deleted() && is_upstream)
            .flat_map(|&it| self.neighbours(it, true))
            .map(|neighbour| neighbour.other);
        let stranded: Vec<Symbol<'a>> = stranded.filter_map(|it| self.symbol(it)).collect();
        let changed: Vec<Symbol<'a>> =
            subjects.iter().filter_map(|&it| self.symbol(it)).chain(stranded.iter().copied()).collect();
        let mut impact = Impact::of(&changed, self.direction(), if is_upstream { u32::MAX } else { depth });
        impact.affected.splice(
            0..0,
            stranded.iter().map(|&it| Affected {
                symbol: it,
                distance: 1,
                via: it,
                line: it.lines().0,
                confidence: 1.0,
            }),
        );

        let direct = impact.production().filter(|it| it.distance == 1).count();
        if let Some(skipped) = impact.unknown.first() {
            let text =
                format!("Unknown: `{}` was skipped ({}), and may hold more callers.", skipped.path, skipped.reason);
            blocks.push(banner(label(text), Verdict::Amber));
        }
        if !assumed.is_empty() && is_upstream && direct > 0 {
            let tests = impact.tests().filter(|it| it.distance == 1).count();
            blocks.push(banner(
                label(format!(
                    "{} and {} would have to be updated.",
                    count(direct, "production caller"),
                    count(tests, "test")
                )),
                Verdict::Red,
            ));
        }
        let near = impact.production().filter(|it| it.distance <= depth).count();
        let reach = if is_upstream {
            format!(" {} can reach it.", count(impact.tests().count(), "test"))
        } else {
            String::new()
        };
        let cut = if impact.is_cut { format!(" The search stopped at {MAX_AFFECTED} symbols.") } else { String::new() };
        blocks.push(line(label(format!(
            "{} within {}.{reach}{cut}",
            count(near, "production symbol"),
            count(depth, "hop")
        ))));

        let row = |affected: &Affected<'a>| {
            let entity = self.of_symbol(affected.symbol);
            let standing = if entity.attention().is_shown() {
                muted(entity.attention().as_str())
            } else {
                label("never seen").class(if is_upstream && !entity.is_test { "amber" } else { "muted" })
            };
            let via = (affected.distance > 1 && !entity.is_test)
                .then(|| muted(format!("through `{}`", affected.via.qualified_name())));
            [self.link(entity).class(if affected.confidence < CONFIDENT { "guess" } else { "" }), standing]
                .into_iter()
                .chain(via)
                .collect()
        };
        for distance in 1..=depth {
            let mut here: Vec<&Affected<'a>> = impact.production().filter(|it| it.distance == distance).collect();
            here.sort_by_cached_key(|it| self.of_symbol(it.symbol).attention().is_shown());
            blocks.extend(section(
                format!("{} away · {}", count(distance, "hop"), here.len()),
                rows(here.into_iter().map(row), MAX_ROWS),
            ));
        }
        let endpoints = impact.endpoints(&changed, code).into_iter().filter(|_| is_upstream);
        let endpoints = endpoints.map(|(route, handler, distance)| {
            vec![
                crate::blocks::code(route).href(self.to_entity(self.of_symbol(handler).id)),
                muted(count(distance, "hop")),
            ]
        });
        let modules = impact
            .modules(depth)
            .into_iter()
            .map(|(module, symbols)| vec![crate::blocks::code(module), muted(count(symbols, "symbol"))]);
        blocks.extend(
            [
                section("Endpoints reached", rows(endpoints, MAX_ROWS)),
                section("Components reached", rows(modules, MAX_ROWS)),
                fold(
                    format!("Tests that reach it · {}", impact.tests().count()),
                    false,
                    rows(impact.tests().map(row), 100),
                ),
                fold(
                    format!("{} more possible", impact.possible.len()),
                    false,
                    rows(
                        impact.possible.iter().map(|&it| vec![self.link(self.of_symbol(it)).class("guess")]),
                        MAX_ROWS,
                    ),
                ),
            ]
            .into_iter()
            .flatten(),
        );
        blocks
    }
}
