//! The entry point, and the one place that reads `style/`.

use sightline_server::Style;

const STYLE: Style = Style {
    // The pages' own sheets come after the one that they override.
    sheet: concat!(
        include_str!("../../style/tokens.css"),
        include_str!("../../style/base.css"),
        include_str!("../../style/blocks.css"),
        include_str!("../../style/panes.css"),
        include_str!("../../style/graph.css"),
        include_str!("../../style/session.css"),
        include_str!("../../style/inbox.css"),
        include_str!("../../style/changes.css"),
        include_str!("../../style/code.css"),
        include_str!("../../style/pages.css"),
    ),
    icon: include_str!("../../style/icon.svg"),
};

fn main() -> std::process::ExitCode {
    sightline_server::run(STYLE)
}
