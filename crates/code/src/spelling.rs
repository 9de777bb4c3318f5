//! How alike two names are.

use std::hash::Hasher;

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| letter.to_ascii_lowercase())
}

/// What `charge_card`, `chargeCard` and `ChargeCard` have in common.
pub fn without_style(name: &str) -> String {
    letters(name).collect()
}

pub(crate) fn hash_without_style(name: &str) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    letters(name).for_each(|letter| hasher.write_u32(letter.into()));
    hasher.finish()
}

/// `parseHTTPHeader_v2` is `parse`, `HTTP`, `Header` and `v2`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_word = |&at: &usize| {
                let next_is_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || next_is_lower)
            };
            let word;
            (word, rest) = rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

/// For names without style: the share that is left after a slip or two of the keyboard, if that is all they differ by.
fn slip(a: &str, b: &str) -> Option<f32> {
    let longer = a.len().max(b.len());
    let allowed = usize::from(longer >= 4) + usize::from(longer >= 9);
    let used = |name: &str| name.bytes().fold(0u64, |set, byte| set | 1 << (byte % 64));
    let is_close = a.len().abs_diff(b.len()) <= allowed && (used(a) ^ used(b)).count_ones() as usize <= 2 * allowed;
    let distance = is_close.then(|| strsim::osa_distance(a, b)).filter(|&distance| distance <= allowed)?;
    Some(1.0 - distance as f32 / longer.max(1) as f32)
}

/// From 0 to 1: by the letters if one is a slip for the other, else by the words that they share.
pub fn likeness(a: &str, b: &str) -> f32 {
    slip(&without_style(a), &without_style(b)).unwrap_or_else(|| {
        let shared =
            |a: &str, b: &str| words(a).filter(|it| words(b).any(|word| word.eq_ignore_ascii_case(it))).count();
        1.9 * shared(a, b).min(shared(b, a)) as f32 / (words(a).count() + words(b).count()).max(1) as f32
    })
}

/// What a person typed, ready to be held against many names.
pub struct Query<'q> {
    text: &'q str,
    plain: String,
    words: Vec<String>,
    is_qualified: bool,
    /// The name at hand without its style; kept to save allocations.
    name: String,
}

impl<'q> Query<'q> {
    pub fn new(text: &'q str) -> Self {
        let text = text.trim().trim_end_matches("()");
        let words = words(text).map(without_style).collect();
        let is_qualified = text.contains(['.', ':', '/', '#', ' ']);
        Self { text, plain: without_style(text), words, is_qualified, name: String::new() }
    }

    /// Nothing typed matches everything.
    pub fn score(&mut self, name: &str, qualified_name: &str) -> Option<f32> {
        if self.plain.is_empty() {
            return self.text.is_empty().then_some(0.5);
        } else if self.text == name || self.text == qualified_name {
            return Some(1.0);
        }
        let by_name = self.against(name);
        // `carttotal` means `Cart.total`, but `cart` does not mean each of its methods.
        let goes_beyond = |owner: &str| {
            let mut typed = self.plain.chars();
            !owner.is_empty() && letters(owner).all(|letter| typed.next() == Some(letter)) && typed.next().is_some()
        };
        let is_qualified = self.is_qualified || qualified_name.strip_suffix(name).is_some_and(goes_beyond);
        let by_qualified_name =
            (is_qualified && name != qualified_name).then(|| self.against(qualified_name)).flatten();
        by_name.into_iter().chain(by_qualified_name).reduce(f32::max)
    }

    fn against(&mut self, written: &str) -> Option<f32> {
        self.name.clear();
        self.name.extend(letters(written));
        let query = self.plain.as_str();
        let name = self.name.as_str();
        let covered = 0.1 * query.len() as f32 / name.len().max(1) as f32;
        let initials = || words(written).filter_map(|word| letters(word).next());
        match name.find(query) {
            Some(_) if name.len() == query.len() => Some(0.9),
            Some(0) => Some(0.7 + covered),
            Some(_) => Some(0.6 + covered),
            None if self.words.len() > 1 && self.words.iter().all(|word| name.contains(word)) => Some(0.5 + covered),
            None => slip(query, name).map(|share| 0.6 * share).or_else(|| {
                (query.len() > 1 && name.starts_with(query.chars().next()?) && initials().eq(query.chars()))
                    .then_some(0.4)
            }),
        }
    }
}
