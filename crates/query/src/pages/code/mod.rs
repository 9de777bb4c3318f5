//! A repository's map, its files and its symbols.

mod map;
mod source;
mod symbol;

use crate::{Error, Reader, RepositoryRow, Result, View};
use sightline_code::Symbol;
use sightline_git::Checkout;
use sightline_model::text::one_line;
use sightline_model::{NodeId, RepositoryId, SessionId};
use sightline_screen::Address;
use sightline_screen::pages::Choice;
use sightline_screen::pages::code::{CodeContent, CodePage};
use std::sync::Arc;

/// One version of a repository's code.
struct Shown {
    view: View,
    /// Which version it is, in words.
    version: String,
    /// The clone that has it, and the commit unless it is the files on disk.
    history: Option<(Checkout, Option<String>)>,
}

impl Shown {
    /// The files in a clone, or else its default branch, or else what the latest session left.
    fn current(reader: &Reader, repository: &RepositoryRow) -> Result<Self> {
        let Some(checkout) = reader.clone_of(&repository.id, &[])? else {
            return Self::of_session(reader, &repository.latest);
        };
        let remarks = Arc::new(reader.wait(reader.remarks(&repository.id))?);
        let commit = checkout.default_tips().into_iter().next().filter(|_| !checkout.has_files());
        let (code, version) = match &commit {
            Some(commit) => (
                reader.code_of_commit(&checkout, &repository.id, commit)?,
                format!("The default branch, at `{commit:.7}`"),
            ),
            None => {
                let code = reader.wait(reader.working_code(checkout.root(), &repository.id, remarks.clone()))?;
                (Some(code), format!("The files in `{}`, as they are now", checkout.root().display()))
            }
        };
        let view =
            View { reader: reader.clone(), repository: repository.id.clone(), code, at: None, remarks, folder: None };
        Ok(Self { view, version, history: Some((checkout, commit)) })
    }

    fn of_session(reader: &Reader, session: &SessionId) -> Result<Self> {
        let title = one_line(&reader.wait(reader.summary(session))?.title, 60);
        let view = reader.wait(View::of_session(reader, session, None))?;
        Ok(Self { view, version: format!("The code as the session “{title}” left it"), history: None })
    }

    /// `spelling` is an id, a name in the file, or empty for the file itself.
    fn find(&self, path: &str, spelling: &str) -> Option<Symbol<'_>> {
        let code = self.view.code.as_ref()?;
        match spelling.parse::<NodeId>() {
            Ok(id) if path.is_empty() => code.by_id(id),
            Ok(id) => code.in_file(path, id),
            Err(_) if spelling.is_empty() => code.graph.file(path),
            Err(_) => code.graph.file(path)?.contents().find(|it| it.qualified_name() == spelling),
        }
    }

    /// What the current code lacks may be on a branch, or gone: then it is shown as a session that met it left it.
    fn having(self, reader: &Reader, path: &str, spelling: &str, named: Option<SessionId>) -> Result<Self> {
        if self.find(path, spelling).is_some() {
            return Ok(self);
        }
        let id = spelling.parse().unwrap_or_else(|_| NodeId::file(&self.view.repository, path));
        let touches = reader.wait(reader.touches(&[id]))?;
        for session in named.into_iter().chain(touches.into_iter().map(|(session, _)| session.id)).take(SESSIONS_TO_TRY)
        {
            let theirs = Self::of_session(reader, &session)?;
            if theirs.find(path, spelling).is_some() {
                return Ok(theirs);
            }
        }
        Ok(self)
    }
}

const SESSIONS_TO_TRY: usize = 4;

pub(super) fn repository_choices(repositories: &[RepositoryRow]) -> Vec<Choice> {
    repositories
        .iter()
        .map(|it| Choice { value: it.id.to_string(), name: it.name.clone(), count: it.sessions as u32 })
        .collect()
}

fn no_code() -> Error {
    Error::NotFound("no session on that repository has its code; name a clone for one of them in the inbox".into())
}

/// The code in which a symbol's page finds it.
pub(super) fn view_with_symbol(reader: &Reader, repository: &RepositoryId, symbol: &str) -> Result<View> {
    let repositories = reader.wait(reader.repositories())?;
    let repository = repositories.iter().find(|it| it.id == *repository).ok_or_else(no_code)?;
    Ok(Shown::current(reader, repository)?.having(reader, "", symbol, None)?.view)
}

pub fn page(reader: &Reader, address: &Address) -> Result<CodePage> {
    let repositories = reader.wait(reader.repositories())?;
    let session = address.given("session").map(SessionId::from);
    let of_session = session.as_ref().map(|session| reader.wait(reader.sessions.row(session))).transpose()?;
    let named = of_session.map(|row| row.repository.unwrap_or_default().to_string()).or(address.given("repository"));
    let mut page = CodePage {
        repository: RepositoryId::NONE,
        name: String::new(),
        repositories: repository_choices(&repositories),
        version: String::new(),
        path: address.get("path").replace('\\', "/").trim_start_matches("./").trim_matches('/').into(),
        content: CodeContent::Nothing,
        rights: reader.rights(),
    };
    let is_meant =
        |it: &&RepositoryRow| named.as_ref().is_none_or(|named| [it.id.as_str(), &it.name].contains(&named.as_str()));
    let Some(repository) = repositories.iter().find(is_meant) else { return Ok(page) };
    let spelling = address.get("symbol");
    let mut shown = Shown::current(reader, repository)?;
    let folder = format!("{}/", page.path);
    if !(page.path.is_empty() || shown.view.code()?.tree.keys().any(|path| path.starts_with(&folder))) {
        shown = shown.having(reader, &page.path, spelling, session)?;
    }
    page.content = match shown.find(&page.path, spelling) {
        Some(file) if file.is_file() => CodeContent::File(source::file_page(&shown, file, address.parsed("line"))?),
        Some(found) => CodeContent::Symbol(Box::new(symbol::page(&shown, found)?)),
        None if spelling.is_empty() => CodeContent::Map(map::of(&shown.view, &mut page.path, address)?),
        None => {
            return Err(Error::NotFound(format!("`{}` in {} no longer has that symbol", page.path, repository.name)));
        }
    };
    Ok(CodePage { repository: repository.id.clone(), name: repository.name.clone(), version: shown.version, ..page })
}
