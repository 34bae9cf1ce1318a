use anyhow::Result;

use super::Table;

pub fn study(_table: &mut Table) -> Result<()> {
    Ok(())
}
