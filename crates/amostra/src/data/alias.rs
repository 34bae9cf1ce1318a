use std::sync::Arc;

use super::{Data, Frame, Recipe};
use crate::{Column, Result};

impl Data {
    /// The table in which `name` stands for `column`. If it stood for another, the derived columns
    /// and filters that use it follow.
    pub(crate) fn with_alias(&self, name: &str, column: &str) -> Self {
        let (alias, input) = (name.to_owned(), column.to_owned());
        let compute =
            move |frame: &Frame| -> Result<_> { Ok(frame.column(&input)?.clone().renamed(&alias)) };
        let recipe = Recipe::Code { inputs: vec![column.to_owned()], compute: Box::new(compute) };
        let mut added = self.plan.added.iter();
        let known =
            added.position(|own| own.name == name && matches!(*own.recipe, Recipe::Code { .. }));
        let Some(position) = known else { return self.clone().with_added(name.to_owned(), recipe) };
        let mut data = self.clone();
        data.plan_afresh().added[position].recipe = Arc::new(recipe);
        data
    }

    /// The table with one more column, which has a value for each of its rows.
    pub(crate) fn with_column(self, column: Column) -> Self {
        let name = column.name().to_owned();
        let compute = Box::new(move |_: &Frame| Ok(column.clone()));
        self.with_added(name, Recipe::Code { inputs: Vec::new(), compute })
    }
}
