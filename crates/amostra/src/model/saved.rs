use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Model;
use crate::settings::{Given, Kind, Value};
use crate::{Data, Result};

/// A model to predict with, in memory or in its file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Saved {
    /// One that is in memory.
    Model(Arc<Model>),
    /// The file that [`Model::save`] wrote.
    File(PathBuf),
}

impl Saved {
    pub(super) fn load(&self) -> Result<Arc<Model>> {
        match self {
            Self::Model(model) => Ok(Arc::clone(model)),
            Self::File(path) => Model::load(path).map(Arc::new),
        }
    }
}

impl Value for Saved {
    const KIND: Kind = Kind::Model;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        match given {
            Given::Model(model) => Ok(Self::Model(Arc::clone(model))),
            _ => PathBuf::read(given, data).map(Self::File),
        }
    }

    fn show(&self) -> serde_json::Value {
        match self {
            Self::Model(model) => model.formula().terms().text().into(),
            Self::File(path) => path.show(),
        }
    }

    fn files(&self) -> Vec<&Path> {
        if let Self::File(path) = self { vec![path] } else { Vec::new() }
    }
}
