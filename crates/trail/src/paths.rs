//! Paths as a log spells them, which may be another machine's, and their place in the repository.

/// Absolute, from the home folder, or on a Windows drive.
pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || is_on_drive(path)
}

/// Such a path is the same in any letter case.
pub(crate) fn is_on_drive(path: &str) -> bool {
    path.as_bytes().get(1) == Some(&b':')
}

/// `path` as seen from `cwd`, with `/` separators and no `.` or `..`.
pub(crate) fn resolve(cwd: &str, path: &str) -> String {
    // `\\?\` lifts the limit on a Windows path's length.
    let plain = |path: &str| path.replace('\\', "/").trim_start_matches("//?/").to_owned();
    let cwd = plain(cwd);
    let mut path = plain(path);
    if let [b'/', drive, b'/', ..] = path.as_bytes()
        && cwd.as_bytes().get(1) == Some(&b':')
    {
        // Git Bash writes `C:/x` as `/c/x`.
        path = format!("{}:{}", *drive as char, &path[2..]);
    }
    let is_anchored = is_absolute(&path) || cwd.is_empty() || !is_absolute(&cwd) && within(&path, &cwd).is_some();
    let joined = if is_anchored { path } else { format!("{cwd}/{path}") };
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let mut resolved = format!("{}{}", if joined.starts_with('/') { "/" } else { "" }, parts.join("/"));
    if resolved.as_bytes().get(1) == Some(&b':') {
        resolved[..1].make_ascii_uppercase();
    }
    resolved
}

/// The rest of `path` below `folder`. On macOS, `/private/tmp` and `/tmp` are one place.
pub(crate) fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let plain = |path: &str| if path.starts_with("/private/") { "/private".len() } else { 0 };
    let path = &path[plain(path)..];
    let folder = folder[plain(folder)..].trim_end_matches('/');
    let (start, rest) = path.split_at_checked(folder.len())?;
    match Some(rest).filter(|_| start == folder || is_on_drive(folder) && start.eq_ignore_ascii_case(folder))? {
        rest if rest.is_empty() || folder.is_empty() && !is_absolute(rest) => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// The folders in which the log's machine had this repository: its checkout, and any other worktrees.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Roots {
    pub folders: Vec<String>,
    /// Paths that reach a file of the first folder through a link or in another letter case, and its path there.
    pub respelt: std::collections::BTreeMap<String, String>,
}

impl Roots {
    /// Which root holds a path, and the path within it. A worktree nested in a checkout wins.
    pub fn locate<'a>(&'a self, path: &'a str) -> Option<(usize, &'a str)> {
        if let Some(own_spelling) = self.respelt.get(path) {
            return Some((0, own_spelling));
        }
        let holders = self.folders.iter().enumerate().filter_map(|(index, root)| Some((index, within(path, root)?)));
        holders
            .filter(|(_, rest)| !rest.starts_with(".git/") && !rest.starts_with("../"))
            .min_by_key(|(_, rest)| rest.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_agree() {
        for spelling in ["./a b/c.py", "/shop/a b/c.py", "a b\\c.py", "x/../a b//c.py"] {
            assert_eq!(resolve("/shop", spelling), "/shop/a b/c.py");
        }
        for spelling in ["c:\\shop\\c.py", "/c/shop/c.py", "c.py", "\\\\?\\C:\\shop\\c.py"] {
            assert_eq!(resolve("C:\\shop", spelling), "C:/shop/c.py");
        }
    }

    #[test]
    fn the_innermost_root_holds_a_path() {
        let roots = Roots { folders: vec!["/shop".into(), "/shop/.worktrees/fix".into()], ..Roots::default() };
        assert_eq!(roots.locate("/shop/.worktrees/fix/cart.py"), Some((1, "cart.py")));
        assert_eq!(roots.locate("/shopping/cart.py"), None);
    }
}
