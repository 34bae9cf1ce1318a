//! Settings as an interface hands them over: by name, and loosely typed.

use std::sync::Arc;

use super::{Described, Kind, Setting, Settings, kind_of};
use crate::message::setting;
use crate::model::Model;
use crate::resampling::Function;
use crate::{Data, Error, Result};

/// A value from the command line, Python or R.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Given {
    /// A word, a number or a truth, as it would be typed. Given to a list, its commas part the
    /// items.
    Text(String),
    /// Items, each of which stays whole.
    List(Vec<Given>),
    /// A name with its value, as in `stype=totals`: an entry of a dictionary.
    Named(String, Box<Given>),
    /// A table in memory, in place of a file.
    Table(Data),
    /// A fitted model, in place of its file.
    Model(Arc<Model>),
    /// A statistic of the caller's own.
    Function(Function),
}

impl Given {
    /// The value as it would be typed.
    ///
    /// # Errors
    /// For a table, a model or a function.
    pub fn text(&self) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::List(items) => {
                Ok(items.iter().map(Self::text).collect::<Result<Vec<_>, _>>()?.join(","))
            }
            Self::Named(name, value) => Ok(format!("{name}={}", value.text()?)),
            Self::Table(_) | Self::Model(_) | Self::Function(_) => {
                Err("give a number or text, such as a column's name".to_owned())
            }
        }
    }

    /// The value for a message, which a whole column given by mistake must not flood.
    fn in_brief(&self) -> String {
        const MOST_QUOTED: usize = 10;
        match (self, self.text()) {
            (Self::List(items), _) if items.len() > MOST_QUOTED => {
                format!("{} values", items.len())
            }
            (_, Ok(text)) => format!("`{text}`"),
            (_, Err(_)) => "this object".to_owned(),
        }
    }
}

/// Settings by name. Several values of one list add up.
#[derive(Debug, Clone, Default)]
pub struct Arguments(Vec<(String, Given)>);

impl Arguments {
    /// Adds a value.
    pub fn push(&mut self, name: &str, value: Given) {
        self.0.push((name.to_owned(), value));
    }

    /// Takes out those that are settings of `S`. `data` is the table whose columns they may name.
    ///
    /// # Errors
    /// A value that its setting cannot take, or a required setting that is absent.
    pub fn take<S: Settings>(&mut self, data: Option<&Data>) -> Result<S> {
        let mut settings = S::default();
        let mut fields = Vec::new();
        settings.list_mut(&mut fields);
        for (own, field) in fields {
            let is_own = |(name, _): &mut (String, Given)| name == own.name || name == own.alias;
            let mut values: Vec<Given> =
                self.0.extract_if(.., is_own).map(|(_, value)| value).collect();
            let is_list = field.is_list();
            let given = match values.len() {
                0 if own.required => {
                    return Err(Error::usage(format!("{} must be given", setting(own.name))));
                }
                0 => continue,
                _ if is_list => {
                    let names = data.filter(|_| kind_of(own, field) == Kind::Column);
                    Given::List(values.into_iter().flat_map(|v| items(v, own, names)).collect())
                }
                1 => values.remove(0),
                _ => return Err(Error::usage(format!("{} is given twice", setting(own.name)))),
            };
            field.set(&given, data).map_err(|problem| {
                let is_refused =
                    |item: &&Given| field.set(item, data).as_ref().err() == Some(&problem);
                let faulty = match &given {
                    Given::List(items) if is_list => items.iter().find(is_refused),
                    _ => None,
                };
                let value = faulty.unwrap_or(&given).in_brief();
                Error::usage(format!("{} cannot take {value}: {problem}", setting(own.name)))
            })?;
        }
        Ok(settings)
    }

    /// Whether a setting is among them.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }

    /// Leaves out those that only repeat the default of one of these settings, as the keywords of a
    /// function do.
    pub(crate) fn drop_defaults(&mut self, settings: &[Described]) {
        self.0.retain(|(name, value)| {
            let own = settings.iter().find(|each| each.setting.name == name);
            own.and_then(Described::default_text).is_none_or(|default| value.text() != Ok(default))
        });
    }

    /// Ends the taking.
    ///
    /// # Errors
    /// If an argument is left, which no struct knew.
    pub fn finish(self) -> Result<()> {
        match self.0.first() {
            Some((name, _)) => Err(Error::usage(format!("there is no setting {}", setting(name)))),
            None => Ok(()),
        }
    }
}

/// The items of a list. If they are columns of `names`, one may have a comma in its name.
fn items(value: Given, own: &Setting, names: Option<&Data>) -> Vec<Given> {
    match (value, names) {
        (Given::List(items), _) => items,
        (Given::Text(list), Some(data)) => columns_in(&list, data).map(Given::Text).collect(),
        (Given::Text(list), None) if !own.repeated => {
            list.split(',').map(|item| Given::Text(item.to_owned())).collect()
        }
        (one, _) => vec![one],
    }
}

/// The names in a list such as `Renda, R$,Idade`. Pieces that are all columns stay apart.
fn columns_in(list: &str, data: &Data) -> impl Iterator<Item = String> + use<> {
    let pieces: Vec<&str> = list.split(',').collect();
    let is_column = |piece: &&str| data.resolve(piece).is_ok();
    let loosely = |piece: &str| piece.trim_matches([' ', '`', '"']).to_lowercase();
    let mut with_commas = if pieces.len() > 1 { data.names() } else { Vec::new() };
    with_commas.retain(|name| name.contains(','));
    let mut names = Vec::new();
    let mut rest = &pieces[..];
    while let Some(&first) = rest.first() {
        let spelt = with_commas.iter().filter_map(|name| {
            let head = rest.get(..name.split(',').count())?;
            let is_spelt = head.iter().copied().map(loosely).eq(name.split(',').map(loosely));
            (is_spelt && !head.iter().all(is_column)).then_some((head.len(), name.as_str()))
        });
        let (taken, name) = spelt.max().unwrap_or((1, first));
        names.push(name.to_owned());
        rest = &rest[taken..];
    }
    names.into_iter()
}
