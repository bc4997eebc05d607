//! The scripts build the page into `dist`. Without it the crate still compiles, and serves the remedy.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=dist");
    std::fs::create_dir_all("dist")
}
