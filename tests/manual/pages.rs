//! The pages whose Rust `cargo test` compiles and runs, as doctests of the facade.

#[doc = include_str!("../../README.md")]
struct Readme;
#[doc = include_str!("../../docs/accelerator.md")]
struct Accelerator;
#[doc = include_str!("../../docs/aurora.md")]
struct Aurora;
#[doc = include_str!("../../docs/axi.md")]
struct Axi;
#[doc = include_str!("../../docs/builder.md")]
struct Builder;
#[doc = include_str!("../../docs/channel-model.md")]
struct ChannelModel;
#[doc = include_str!("../../docs/channel.md")]
struct Channel;
#[doc = include_str!("../../docs/clocks.md")]
struct Clocks;
#[doc = include_str!("../../docs/cpu.md")]
struct Cpu;
#[doc = include_str!("../../docs/dma.md")]
struct Dma;
#[doc = include_str!("../../docs/export.md")]
struct Export;
#[doc = include_str!("../../docs/fabric.md")]
struct Fabric;
#[doc = include_str!("../../docs/fixed-point.md")]
struct FixedPoint;
#[doc = include_str!("../../docs/floating-point.md")]
struct FloatingPoint;
#[doc = include_str!("../../docs/guide-rust-hdl.md")]
struct GuideRustHdl;
#[doc = include_str!("../../docs/guide.md")]
struct Guide;
#[doc = include_str!("../../docs/hetero.md")]
struct Hetero;
#[doc = include_str!("../../docs/import.md")]
struct Import;
#[doc = include_str!("../../docs/matvec.md")]
struct Matvec;
#[doc = include_str!("../../docs/maxwell.md")]
struct Maxwell;
#[doc = include_str!("../../docs/memories.md")]
struct Memories;
#[doc = include_str!("../../docs/mlp.md")]
struct Mlp;
#[doc = include_str!("../../docs/rust-hdl.md")]
struct RustHdl;
#[doc = include_str!("../../docs/sigmoid.md")]
struct Sigmoid;
#[doc = include_str!("../../docs/simulation.md")]
struct Simulation;
#[doc = include_str!("../../docs/streams.md")]
struct Streams;
#[doc = include_str!("../../docs/testbenches.md")]
struct Testbenches;
#[doc = include_str!("../../docs/verilog.md")]
struct Verilog;
