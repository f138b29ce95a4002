//! The bodies of rust-hdl's own widgets whose syntax trees are ambiguous.
//!
//! Their source in rust-hdl 0.46.0 has none of what the macro drops: no inclusive range, no guard,
//! no function of its own, and no arithmetic on integers except in a bit's position. rust-hdl does
//! not tell a block's type, so each is known by a hash of its tree.

use rust_hdl_core::ast::VerilogStatement;

const HASHES: &[u64] = &[
    0x331e157667c41368, // DelayLine
    0xa31fc2d781ca588c, // FIFOExpanderN
    0xba8ff54883472b66, // FIFOReadLogic
    0x8b92e2c7932b3722, // FIFOWriteLogic
    0x8aa374e8d4a3d737, // I2CController
    0x3e12a07dc5d42745, // I2CDriver
    0xc0f94d9708fa4837, // I2CTarget
    0xc66a9b872d146a80, // I2CTestBus
    0xbee97babdd99b061, // I2CTestTarget
    0x00f23922adba2962, // MultiplyAccumulateSymmetricFiniteImpulseResponseFilter
    0xec04287565593742, // MuxMasters
    0x855cb06860013f2b, // MuxSlaves
    0xf55c1aa5539c1648, // SDRAMBaseController
    0xe52543b1d024c5e6, // SDRAMBurstController
    0x4ef6dadb50a2f883, // SDRAMCommandEncoder
    0xb1f11b132b07fdb5, // SDRAMFIFOController
    0x0559b0911f41b7c2, // SPIMaster
    0x5b636d23f2eb06e5, // SPIMasterDynamicMode
    0x0b0d05392c58e22c, // SPISlave
    0x41bd538a294e3107, // SyncReceiver
    0x6478d64fa2183a17, // SyncSender
    0x52064b9255266085, // BaseController
    0x2556fc1bd8e83af0, // BidiMaster
    0x101f4e8e6990d6dd, // Bridge
    0xf9f5ba6b85bb598e, // HLSSPIMaster
    0xf9ed75ae406ffab7, // HLSSPIMasterDynamicMode
    0x7a3d21bbfe623dfb, // HLSSPIMuxMasters
    0xc4305662b422717e, // HLSSPIMuxSlaves
    0xaa59921b3f3f8cf2, // LazyFIFOFeeder
    0x320cfe0937c68600, // LazyFIFOReader
    0x0b2a205485de9e40, // MISOWidePort
    0x9892e3973f0b2a5e, // MOSIWidePort
    0x5bc63bb14545ac59, // Router
    0x53e75a2840cd8486, // RouterROM
    0xcd7caf1d41f753a2, // SDRAMControllerTester
    0x4ae0d7b0233e0a40, // AD7193Simulator
    0x9c58c4316a0720ca, // ADS8688Simulator
    0x1f399895491edbfd, // ADS868XSimulator
    0x6707cc28d5433ab2, // MAX31856Simulator
    0x440f2c70c1ecd814, // MemoryBank
    0x5a6ca46eea8bd83c, // MuxedAD7193Simulators, MuxedADS868XSimulators
    0xc3950a68e9d0277a, // MuxedMAX31856Simulators
    0x88363e2421d5a356, // SDRAMSimulator
];

/// Whether `code` is the body of such a widget.
pub fn is_widget(code: &[VerilogStatement]) -> bool {
    HASHES.contains(&hash(code))
}

/// It leaves out numbers, which vary with a widget's generics, and comments and white space, which
/// vary with the compiler.
fn hash(code: &[VerilogStatement]) -> u64 {
    let tree = format!("{code:?}").replace("\\n", "");
    let mut pieces = tree.split("Comment(");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    text.extend(pieces.filter_map(|piece| Some(piece.split_once("\")")?.1)));
    text.retain(|c| !c.is_ascii_digit() && c != ' ');
    let hash = blake3::hash(text.as_bytes());
    u64::from_be_bytes(*hash.as_bytes().first_chunk().expect("it has 32 bytes"))
}
