SECTIONS {
    . = 0;
    .all : { *(.init) *(.text*) *(.rodata*) *(.sdata*) *(.data*) *(.sbss*) *(.bss*) }
}
