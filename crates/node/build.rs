//! Links the addon the way Node-API needs.

fn main() {
    napi_build::setup();
}
