# Times the export of `top` in the working folder with OpenSTA, under Quartus's constraints.
# For each output `to_NAME` it prints the nanoseconds that paths have to reach its register.

exec yosys -q -p "read_verilog [glob rtl/*.v]; synth -top top -flatten -noabc -noalumacc
    dfflegalize -cell \$_DFF_P_ 01 -cell \$_DLATCH_P_ 01; aigmap; opt_clean; splitnets -format __
    chtype -map \$_NOT_ NOT; chtype -map \$_AND_ AND; chtype -map \$_DFF_P_ DFF
    chtype -map \$_DLATCH_P_ LATCH; write_verilog -noattr -noexpr -simple-lhs mapped.v" 2>@1
read_liberty [file join $::env(TOOLS) ideal.lib]
read_verilog mapped.v
link_design top

# The pin that drives the wire which Quartus calls `name`.
proc driver {name} {
    set wire [string map {|combout "" ~reg0 "" | . [ _ ] _} $name]
    foreach pin [get_pins */?] {
        set net [$pin net]
        if {[get_property $pin direction] eq "output" && $net ne "NULL" && [$net highest_connected_net] eq [[get_nets $wire] highest_connected_net]} { return $pin }
    }
    error "nothing drives $name"
}
proc registers {name} { return [get_cells -of_objects [driver $name]] }

set file [open quartus/top/top.sdc]
eval [string map {
    "get_pins -compatibility_mode" driver
    get_registers driver
    get_keepers registers
    -exclusive -physically_exclusive
    derive_clock_uncertainty ""
} [read $file]]

check_setup -no_clock -generated_clocks -verbose
foreach port [get_ports to_*] {
    set slacks {}
    foreach path [find_timing_paths -to [registers [get_name $port]]] {
        lappend slacks [expr {round([get_property $path slack])}]
    }
    puts "[get_name $port] [lindex [lsort -integer $slacks] 0]"
}
