//! Proportional allocation.

use anyhow::Result;
use survey_core::Allocator;

use super::Checks;

pub fn check(checks: &mut Checks) -> Result<()> {
    let sizes = Allocator::new(&[200, 800]).allocate(100)?;
    checks.near("200 men, 800 women: men in a sample of 100", 20.0, sizes[0] as f64, 0.0);
    checks.near("200 men, 800 women: women in a sample of 100", 80.0, sizes[1] as f64, 0.0);
    Ok(())
}
