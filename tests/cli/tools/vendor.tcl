# Stands in for a vendor's tool: `tclsh vendor.tcl SCRIPT` runs the script, and prints each command.
#
# Only the commands and options of the vendors' references exist: AMD's UG835, and Intel's for
# Quartus's scripting, its Timing Analyzer and Platform Designer. A file that is named must exist,
# and constraints are read as the tool would read them.

# Defines a command that takes these flags, these options with a value, and so many other arguments.
proc documented {name flags options count {body {}}} {
    proc $name args [format {
        set rest [check %s %s %s %s $args]
        %s
    } [list $name] [list $flags] [list $options] [list $count] $body]
}

proc check {name flags options count words} {
    puts [linsert $words 0 $name]
    set rest {}
    for {set index 0} {$index < [llength $words]} {incr index} {
        set word [lindex $words $index]
        if {$word in $options} {
            if {[incr index] == [llength $words]} { error "$name: $word needs a value" }
        } elseif {$word ni $flags} {
            if {[regexp {^-[a-z]} $word]} { error "$name has no option $word" }
            lappend rest $word
        }
    }
    if {[llength $rest] ni $count} { error "$name does not take the arguments $rest" }
    return $rest
}

proc need {path} {
    if {![file isfile $path]} { error "there is no file $path" }
    return $path
}

# Both vendors take an index such as led[0] as text.
proc unknown {name args} {
    if {[string is digit -strict $name]} { return "\[$name\]" }
    error "$name is no documented command"
}

documented create_clock {} {-name -period} 1
documented create_generated_clock {-add -combinational -invert} {-name -source -master_clock -divide_by -edges} 1 {
    set has [lmap option {-source -add -name -master_clock -edges -invert} { expr {$option in $args} }]
    lassign $has source add name master edges invert
    if {!$source || $add && !($name && $master) || $edges && $invert} { error "no clock is made by $args" }
}
documented set_clock_groups {-physically_exclusive -exclusive} {-group} 0
documented get_ports {} {} 1 { return ports }
documented get_clocks {} {-of_objects} {0 1} { return clocks }
documented get_pins {-compatibility_mode -leaf} {-of_objects -filter} {0 1} { return pins }
documented set_false_path {} {-from -to} 0
documented set_max_delay {-quiet -datapath_only} {-from -to -rise_from -rise_to -fall_from -fall_to} 1

# Vivado takes a list where it takes files.
documented read_verilog {} {} 1 { foreach path [lindex $rest 0] { need $path } }
documented read_xdc {} {} 1 { foreach path [lindex $rest 0] { uplevel #0 [list source [need $path]] } }
documented synth_design {} {-top -part -mode} 0
foreach step {opt_design place_design phys_opt_design route_design} { documented $step {} {} 0 }
foreach writer {write_checkpoint write_bitstream} {
    documented $writer {-force} {} 1 { close [open [lindex $rest 0] w] }
}
documented report_utilization {-hierarchical} {-file} 0
documented report_timing_summary {} {-file} 0
documented report_cdc {} {-file} 0
documented get_cells {-quiet} {} 1 { return cells }
documented get_nets {} {} 1 { return nets }
documented get_property {-min} {} 2 { return 1.0 }
documented set_property {} {} 3
documented get_timing_paths {-setup -hold} {-max_paths -slack_lesser_than} 0 {
    return [array names ::env FAILS_TIMING]
}

# Quartus.
documented load_package {} {} 1
documented project_open {} {} 1 {
    set ::project [lindex $rest 0]
    need [lindex $rest 0].qpf
    uplevel #0 [list source [need [lindex $rest 0].qsf]]
}
documented project_close {} {} 0
# It ends well even if timing fails, which only its reports tell.
documented execute_flow {-compile} {} 0 {
    file mkdir output
    set slack [expr {[info exists ::env(FAILS_TIMING)] ? "-0.250" : "0.250"}]
    foreach {ending text} [list summary "Type  : Setup 'clk'\nSlack : $slack\nTNS   : 0.000" rpt {}] {
        set report [open output/$::project.sta.$ending w]
        puts $report $text
        close $report
    }
}
documented set_global_assignment {} {-name} 1 {
    set path [lindex $rest 0]
    switch [lindex $args 1] {
        VERILOG_FILE { need $path }
        QIP_FILE - SDC_FILE {
            set ::quartus(qip_path) [file dirname [file normalize $path]]
            uplevel #0 [list source [need $path]]
        }
    }
}
documented set_instance_assignment {} {-name -to} 1
documented set_location_assignment {} {-to} 1
documented derive_pll_clocks {} {} 0
documented get_registers {} {} 1 { return registers }
documented derive_clock_uncertainty {} {} 0
# The design around a component has one instance of it, which is named as its entity is.
documented get_entity_instances {} {} 1 { return [list system|[lindex $rest 0]] }
documented get_keepers {} {} 1 {
    foreach pattern [split [lindex $rest 0]] {
        set levels [lrange [split $pattern |] 0 end-1]
        set entities [llength [lsearch -all $levels *:*]]
        if {$entities ni [list 0 [llength $levels]]} { error "$pattern mixes two styles of name" }
        if {[string index $pattern 0] eq "*"} { error "$pattern may match another design's registers" }
    }
    return keepers
}
documented set_min_delay {} {-from -to} 1
documented set_net_delay {-max} {-from -to -get_value_from_clock_period -value_multiplier} 0
documented set_max_skew {} {-from -to -get_skew_value_from_clock_period -skew_value_multiplier} 0

# Platform Designer, whose paths start at the component's folder.
package provide qsys 16.1
set interfaces {}
documented set_module_property {} {} 2
documented add_fileset {} {} 4
documented set_fileset_property {} {} 3
documented add_fileset_file {} {} {4 5} {
    set path [need [file join [file dirname $::script] [lindex $rest 3]]]
    if {[lindex $rest 1] eq "SDC"} { uplevel #0 [list source $path] }
}
documented add_interface {} {} 3 { lappend ::interfaces [lindex $rest 0] }
documented set_interface_property {} {} 3 {
    lassign $rest interface property value
    if {[string match associated* $property] && $value ni $::interfaces} {
        error "$interface refers to $value, which is no interface yet"
    }
}
documented add_interface_port {} {} 5

set argv [lassign $argv script]
set script [file normalize $script]
source $script
