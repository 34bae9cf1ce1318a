use anyhow::Result;

use super::Checks;

pub fn check(_checks: &mut Checks) -> Result<()> {
    Ok(())
}
