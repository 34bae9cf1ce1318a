//! The `amostra` binary.

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> std::process::ExitCode {
    amostra_cli::main(std::env::args_os()).into()
}
