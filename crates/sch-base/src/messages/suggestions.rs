//! What the user can do about an error or a warning, as data.
//!
//! Code below the front ends never names a flag or a keyword argument. It names a [`Setting`], and
//! each front end spells that in its own way.

/// Something that the user chooses in a front end. Each is declared in the module `settings` of the
/// lowest crate that suggests it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting(&'static str);

/// One thing that the user can do, such as "give `--input points` to keep it".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    before: String,
    /// The setting, with its value or with the empty text.
    setting: Option<(Setting, String)>,
    after: String,
}

/// How a front end writes a setting with a value, or `None` if it does not have that setting.
pub type Spelling<'a> = &'a dyn Fn(Setting, &str) -> Option<String>;

impl Setting {
    /// A setting with a name in lower case, with hyphens between its words.
    pub const fn named(name: &'static str) -> Self {
        Self(name)
    }

    /// That name.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// The way out "give SETTING VALUE".
    pub fn to(self, value: impl Into<String>) -> Suggestion {
        Suggestion { setting: Some((self, value.into())), ..Suggestion::from("give") }
    }

    /// The way out "WORDS SETTING", as in "leave it out with `--drop`".
    pub fn after(self, words: &str) -> Suggestion {
        self.to("").after(words)
    }
}

impl Suggestion {
    /// Replaces the words in front of the setting.
    #[must_use]
    pub fn after(self, words: &str) -> Self {
        Self { before: words.to_owned(), ..self }
    }

    /// Sets the words that follow the setting.
    #[must_use]
    pub fn then(self, words: &str) -> Self {
        Self { after: words.to_owned(), ..self }
    }

    /// The setting that it asks for, if it asks for one.
    pub fn setting(&self) -> Option<Setting> {
        self.setting.as_ref().map(|(setting, _)| *setting)
    }

    fn worded(&self, spell: Spelling<'_>) -> Option<String> {
        let Some((setting, value)) = &self.setting else { return Some(self.before.clone()) };
        let words = [self.before.as_str(), &spell(*setting, value)?, &self.after].join(" ");
        Some(words.trim().to_owned())
    }
}

impl From<&str> for Suggestion {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl From<String> for Suggestion {
    fn from(words: String) -> Self {
        Self { before: words, setting: None, after: String::new() }
    }
}

/// `"CAUSE; ONE, OTHER, or LAST"`, without the ways that the front end does not have.
pub fn sentence(cause: &str, suggestions: &[Suggestion], spell: Spelling<'_>) -> String {
    let mut ways = Vec::new();
    for way in suggestions {
        // A suggestion without words of its own continues an earlier one. If the front end lacks that,
        // this one comes first, and needs a verb.
        let needs_verb = way.before.is_empty();
        let lead = if ways.is_empty() && needs_verb { "give " } else { "" };
        if let Some(words) = way.worded(spell) {
            ways.push(format!("{lead}{words}"));
        }
    }
    match ways.split_last() {
        None => cause.to_owned(),
        Some((only, [])) => format!("{cause}; {only}"),
        Some((last, others)) => format!("{cause}; {}, or {last}", others.join(", ")),
    }
}

/// The spelling for a program that uses the libraries with no front end.
pub fn plain_spelling(setting: Setting, value: &str) -> Option<String> {
    Some(match (setting, value) {
        (Setting("input"), "kernel") => "them as a kernel".to_owned(),
        _ => format!("the setting {} {value}", setting.0).trim_end().to_owned(),
    })
}

/// A fault that some front end has to recognise, in order to add words of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The work does not fit in the memory budget.
    Memory,
    /// The work takes more operations than the work budget allows.
    Work,
    /// A kernel rounds to 0 between most objects and all the others.
    Saturated,
    /// An analysis was given a single object.
    OneObject,
    /// A given distance is below 0.
    NegativeDistance,
    /// The blamed object is one of the columns of a table, and not one of its rows.
    InColumns,
}
