/* 16 KiB from `base`, which the command line defines. */
SECTIONS {
    . = base;
    .all : { *(.init) *(.text*) *(.rodata*) *(.sdata*) *(.data*) *(.sbss*) *(.bss*) }
    stack = base + 0x4000;
}
