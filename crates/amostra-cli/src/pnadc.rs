//! The options that point to IBGE's documentation.

use std::path::PathBuf;

use amostra::pnadc::{Pnadc, Quarter};
use clap::Args;

#[derive(Args)]
#[group(skip)]
pub struct PnadcFiles {
    /// Folder or zip with IBGE's layout, dictionary and deflators
    #[arg(long, value_name = "DIR|ZIP", help_heading = "PNAD Contínua")]
    docs: Option<PathBuf>,

    /// IBGE's dictionary; its labels are shown, and accepted in place of codes
    #[arg(long, value_name = "XLS", help_heading = "PNAD Contínua")]
    dictionary: Option<PathBuf>,

    /// IBGE's deflators; adds their factors as columns, such as Habitual and Efetivo
    #[arg(long, value_name = "XLS", help_heading = "PNAD Contínua")]
    deflator: Option<PathBuf>,

    /// Make the deflators give the prices of this quarter, such as 2020Q2
    #[arg(long, value_name = "QUARTER", help_heading = "PNAD Contínua")]
    prices_of: Option<Quarter>,

    /// Let `over (partition by …)` gather rows of different quarters
    #[arg(long, help_heading = "PNAD Contínua")]
    pool_visits: bool,
}

impl PnadcFiles {
    pub fn settings(&self) -> Pnadc {
        Pnadc {
            docs: self.docs.clone(),
            dictionary: self.dictionary.clone(),
            deflator: self.deflator.clone(),
            prices_of: self.prices_of,
            pool_visits: self.pool_visits,
            ..Pnadc::default()
        }
    }
}
