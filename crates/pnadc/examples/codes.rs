//! Prints a variable's codes: `cargo run -p pnadc --example codes -- fixtures/pnadc V2010`.

use pnadc::Documentation;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [docs, name] = &arguments[..] else {
        return Err("give the documentation's folder or zip, and a variable".into());
    };
    let dictionary = Documentation::open(docs)?.dictionary()?.ok_or("no dictionary there")?;
    let variable = dictionary.variable(name).ok_or("no such variable")?;
    println!("{name}: {}", variable.description);
    for (code, label) in &variable.labels {
        println!("{code}  {label}");
    }
    Ok(())
}
