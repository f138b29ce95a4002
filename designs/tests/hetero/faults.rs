//! Kernels that are wrong.

use cyclane_designs::hetero::{Access, Method, Program, Range};

use crate::{METHODS, build, published};

#[test]
#[ignore = "needs clang and lld"]
fn what_does_not_compile_or_is_not_supported_is_refused_by_name() {
    let cases = [
        (
            "kernel void k(global int *x) {\n  x[0] = y;\n}",
            "a \"b.cl",
            "a _b.cl:2:10: error: use of undeclared identifier 'y'",
        ),
        ("kernel void k(global double *x) {}", "k.cl", "'double' requires cl_khr_fp64"),
        (
            "kernel void k(global float *x) {\n x[1] = sin(x[2]);\n x[3] *= 3;\n *x = lgamma(*x);\n}",
            "k.cl",
            "k.cl:4: the function `lgamma(float)` is not supported",
        ),
        ("kernel void k(global int *x) { atomic_inc(x); }", "k.cl", "the function `atomic_inc("),
        (
            "kernel void k(global float *x, long n) { *x = n; }",
            "k.cl",
            "between `long` and `float`",
        ),
        ("kernel void k(read_only image2d_t i) {}", "k.cl", "image2d_t"),
        ("kernel void k(float4 v) {}", "k.cl", "`v`, a `float4` by value"),
        (
            "int f(int n) { return n ? f(n - 1) : 0; } kernel void k(int n) { f(n); }",
            "k.cl",
            "recursion, as in `f`",
        ),
        ("", "k.cl", "k.cl has no `kernel` function"),
    ];
    for (source, name, words) in cases {
        let error = Program::build(name, source).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

const SOURCE: &str = "#define CULPRIT if (get_global_id(0) == 21)
kernel void traps(global int *x, global int *y) { CULPRIT __builtin_trap(); }
kernel void wild(global int *x, global int *y) { CULPRIT *(global int *)0x50000000 = 1; }
kernel void past(global int *x, global int *y) { CULPRIT y[32] = 1; }
kernel void between(global int *x, global int *y) { CULPRIT x[33] = 1; }
kernel void reads(global int *x, global int *y) { CULPRIT *x = *(global int *)0x60000000; }
kernel void spins(global int *x, global int *y) { CULPRIT for (;;); }
kernel void diverges(global int *x, global int *y) { CULPRIT barrier(CLK_GLOBAL_MEM_FENCE); }
kernel void fine(global int *x, global int *y) { y[get_global_id(0)] = 7; }
";

#[test]
#[ignore = "needs clang and lld"]
fn a_fault_names_its_line_and_the_next_run_works() {
    let cases: [(&str, &[&str]); 7] = [
        ("traps", &["test.cl:2, work-item (21, 0)", "a trap"]),
        ("wild", &["test.cl:3, work-item (21, 0)", "a write to 0x50000000"]),
        ("past", &["test.cl:4,", "byte 128 of `y`, which has 128"]),
        ("between", &["past the end of `x`, which has 128 bytes, at byte 132"]),
        ("reads", &["test.cl:6,", "a read of 0x60000000"]),
        ("spins", &["test.cl:7, work-item (21, 0)", "never to end"]),
        ("diverges", &["test.cl:8, work-item (21, 0)", "reach this barrier"]),
    ];
    let (kernel, mut runtime) = (build(SOURCE), published());
    runtime.patience = 10_000;
    for method in METHODS {
        let [x, y] = [(); 2].map(|()| runtime.buffer(Access::ReadWrite, &[0; 32]).unwrap());
        let mut run =
            |name| runtime.run(&kernel(name), &[x.into(), y.into()], Range::line(32), method);
        for (name, words) in cases {
            let error = run(name).unwrap_err().to_string();
            assert!(
                words.iter().all(|words| error.contains(words)),
                "{name} on {method:?}: {error}"
            );
        }
        run("fine").unwrap();
        assert_eq!(runtime.read::<i32>(y).unwrap(), [7; 32]);
    }
    let input = runtime.buffer(Access::ReadOnly, &[0; 32]).unwrap().into();
    let error =
        runtime.run(&kernel("fine"), &[input, input], Range::line(32), Method::Host).unwrap_err();
    assert!(error.to_string().contains("is read-only"), "{error}");
}
