//! Which role a person gets, from what their provider says of them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use sightline_model::{Person, Role};

/// What a provider vouches for.
pub struct Identity {
    pub name: String,
    /// In lower case, and absent unless the provider has verified it.
    pub email: Option<String>,
    pub groups: Vec<String>,
}

enum Who {
    Anyone,
    Group(String),
    /// With its `@`.
    Domain(String),
    Address(String),
}

struct Rule {
    who: Who,
    role: Role,
    repositories: Vec<String>,
}

/// The first that fits a person holds.
pub struct Roles(Vec<Rule>);

impl Rule {
    /// `WHO = ROLE`, perhaps with `in REPOSITORY, …` after it.
    fn parse(line: &str) -> Result<Self> {
        // A group's name may have `=` in it.
        let (who, grant) = line.rsplit_once('=').context("it has no `=`")?;
        let who = who.trim();
        let who = match who.split_once(':') {
            Some((kind, group)) if kind.eq_ignore_ascii_case("group") => Who::Group(group.trim().into()),
            _ if who == "*" => Who::Anyone,
            _ if who.starts_with('@') => Who::Domain(who.to_lowercase()),
            _ if who.contains('@') => Who::Address(who.to_lowercase()),
            _ => bail!("`{who}` has to be an e-mail address, @DOMAIN, group:NAME or *"),
        };
        let words: Vec<&str> = grant.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        let (role, repositories) = match words[..] {
            [role] => (role, &[][..]),
            [role, word, ref repositories @ ..] if word.eq_ignore_ascii_case("in") && !repositories.is_empty() => {
                (role, repositories)
            }
            _ => bail!("after `=` comes a role, and perhaps `in` and some repositories"),
        };
        let role = role.parse().map_err(|error| anyhow!("{error}"))?;
        Ok(Self { who, role, repositories: repositories.iter().map(|&name| name.into()).collect() })
    }

    fn fits(&self, Identity { email, groups, .. }: &Identity) -> bool {
        match &self.who {
            Who::Anyone => true,
            Who::Group(group) => groups.contains(group),
            Who::Domain(domain) => email.as_ref().is_some_and(|email| email.ends_with(domain)),
            Who::Address(address) => email.as_ref() == Some(address),
        }
    }
}

impl Roles {
    pub fn parse(text: &str) -> Result<Self> {
        let lines = text.split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty());
        let rules = lines.map(|line| Rule::parse(line).with_context(|| format!("`{line}`")));
        let rules = rules.collect::<Result<Vec<_>>>()?;
        ensure!(!rules.is_empty(), "it gives nobody a role; write a rule such as `@example.com = viewer`");
        Ok(Self(rules))
    }

    pub fn person_for(&self, identity: &Identity) -> Option<Person> {
        let rule = self.0.iter().find(|rule| rule.fits(identity))?;
        Some(Person { name: identity.name.clone(), role: rule.role, repositories: rule.repositories.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rule_that_fits_holds() {
        let text = "Lead@Example.com = Admin\r\n\r\ngroup:cn=shop = reviewer in shop, billing; @example.com=viewer";
        let roles = Roles::parse(text).unwrap();
        let grant = |email: Option<&str>, groups: &[&str]| {
            let groups = groups.iter().map(|&group| group.into()).collect();
            let person = roles.person_for(&Identity { name: "name".into(), email: email.map(Into::into), groups })?;
            Some(format!("{} {}", person.role.as_str(), person.scope_in_words()))
        };
        assert_eq!(grant(Some("lead@example.com"), &["cn=shop"]).unwrap(), "admin all repositories");
        assert_eq!(grant(None, &["cn=shop"]).unwrap(), "reviewer shop,billing");
        assert_eq!(grant(Some("new@example.com"), &[]).unwrap(), "viewer all repositories");
        assert_eq!(grant(Some("new@not-example.com"), &["lead@example.com"]), None);
    }

    #[test]
    fn a_mistake_is_named_and_grants_nothing() {
        for text in ["", "shop = viewer", "* = owner", "* = viewer in", "* = viewer shop", "viewer"] {
            assert!(Roles::parse(text).is_err(), "{text}");
        }
    }
}
