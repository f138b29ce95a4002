"""Writes a LiteX SoC as `soc.v` into the working folder: VexRiscv, a UART, and `0.bin` in a RAM."""

from litex.build.generic_platform import GenericPlatform, Pins, Subsignal
from litex.build.io import CRG
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore

HERTZ = 1_000_000
PINS = [
    ("clk", 0, Pins(1)),
    ("rst", 0, Pins(1)),
    ("serial", 0, Subsignal("tx", Pins(1)), Subsignal("rx", Pins(1))),
]


def main() -> None:
    platform = GenericPlatform("none", PINS, name="soc")
    # The UART's registers come first, at 0xf000_0000.
    SoCCore.csr_map = {"uart": 0}
    soc = SoCCore(
        platform,
        HERTZ,
        cpu_type="vexriscv",
        cpu_reset_address=SoCCore.mem_map["main_ram"],
        integrated_main_ram_size=0x4000,
        integrated_main_ram_init=get_mem_data("0.bin", endianness="little"),
        uart_baudrate=HERTZ // 8,
    )
    soc.crg = CRG(platform.request("clk"), platform.request("rst"))
    fragment = soc.get_fragment()
    platform.finalize(fragment)
    platform.get_verilog(fragment, name="soc").write("soc.v")


if __name__ == "__main__":
    main()
