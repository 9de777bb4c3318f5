//! Turns a view into an `AnyView`. Leptos's own way keeps a second, asynchronous copy of each view's hydration, for
//! routes that are loaded lazily. The app has none, and the copies would be a twelfth of the WASM.

use leptos::prelude::*;

pub(crate) trait Erase {
    fn erased(self) -> AnyView;
}

impl<View: RenderHtml> Erase for View {
    #[expect(clippy::disallowed_methods, reason = "this is what takes its place")]
    fn erased(self) -> AnyView {
        #[cfg(feature = "hydrate")]
        return in_browser::HydratedAtOnce(self.into_owned()).into_any();
        #[cfg(not(feature = "hydrate"))]
        self.into_any()
    }
}

#[cfg(feature = "hydrate")]
mod in_browser {
    use leptos::attr::Attribute;
    use leptos::attr::any_attribute::AnyAttribute;
    use leptos::prelude::*;
    use leptos::tachys::hydration::Cursor;
    use leptos::tachys::view::{Position, PositionState};

    /// The same view, but for `hydrate_async`, which is left to call `hydrate`.
    pub(super) struct HydratedAtOnce<View>(pub View);

    impl<View: Render> Render for HydratedAtOnce<View> {
        type State = View::State;

        fn build(self) -> Self::State {
            self.0.build()
        }

        fn rebuild(self, state: &mut Self::State) {
            self.0.rebuild(state);
        }
    }

    impl<View: RenderHtml> AddAnyAttr for HydratedAtOnce<View> {
        type Output<Added: Attribute> = View::Output<Added>;

        fn add_any_attr<Added: Attribute>(self, attribute: Added) -> Self::Output<Added> {
            self.0.add_any_attr(attribute)
        }
    }

    impl<View: RenderHtml + 'static> RenderHtml for HydratedAtOnce<View> {
        type AsyncOutput = View::AsyncOutput;
        type Owned = Self;

        const MIN_LENGTH: usize = View::MIN_LENGTH;
        const EXISTS: bool = View::EXISTS;

        fn dry_resolve(&mut self) {
            self.0.dry_resolve();
        }

        fn resolve(self) -> impl Future<Output = Self::AsyncOutput> + Send {
            self.0.resolve()
        }

        fn to_html_with_buf(
            self,
            html: &mut String,
            position: &mut Position,
            escapes: bool,
            marks_branches: bool,
            attributes: Vec<AnyAttribute>,
        ) {
            self.0.to_html_with_buf(html, position, escapes, marks_branches, attributes);
        }

        fn hydrate<const FROM_SERVER: bool>(self, cursor: &Cursor, position: &PositionState) -> Self::State {
            self.0.hydrate::<FROM_SERVER>(cursor, position)
        }

        fn into_owned(self) -> Self {
            self
        }
    }
}
