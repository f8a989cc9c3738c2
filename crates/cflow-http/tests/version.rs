//! Having an integration test also makes `cargo test` build the binary for the end-to-end tests.

#[test]
fn the_binary_states_its_version() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_cflow-http"))
        .arg("--version")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        concat!("cflow-http ", env!("CARGO_PKG_VERSION"), "\n")
    );
}
