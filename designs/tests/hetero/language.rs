//! Users' OpenCL C: work-items, barriers and types.

use cyclane_designs::hetero::{Access, Argument, Method, Range};

use crate::{METHODS, build, published};

const SOURCE: &str = r"
kernel void where(global uint *out) {
    global uint *own = out + 8 * (get_global_id(1) * get_global_size(0) + get_global_id(0));
    vstore4((uint4)(get_local_id(0), get_local_id(1), get_group_id(0), get_group_id(1)), 0, own);
    vstore4((uint4)(get_num_groups(0), get_local_size(1), get_work_dim(), get_global_size(2)), 1, own);
}

static void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }

kernel void reduce(global const float *restrict x, global float *restrict sums, local float *restrict part) {
    local float offset;
    const size_t own = get_local_id(0);
    if (own == 1) offset = get_group_id(0);
    part[own] = x[get_global_id(0)];
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        meet();
        if (own < step) part[own] += part[own + step];
    }
    if (own == 0) sums[get_group_id(0)] = part[0] + offset;
}

typedef struct { int words[24]; } Block;

__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void types(global long *out, constant Block *block, long big, char small, ushort index) {
    Block copy = *block;
    int large[10000];
    large[index] = copy.words[index];
    large[index * 4000] = 1;
    out[0] = big / small;
    out[1] = big % small;
    out[2] = large[big & 3];
    out[3] = convert_uchar_sat(big > 0 ? 300.5f : -1.0f) + convert_int4_rte((float4)(small / 2.0f)).z;
    out[4] = (int)dot((float3)(1, 2, 3), sqrt((float3)(small * small))) + clz((uint)index) + abs(small);
}
";

#[test]
#[ignore = "needs clang and lld"]
fn work_items_barriers_and_types_behave_as_in_opencl() {
    let (kernel, mut runtime) = (build(SOURCE), published());
    for method in METHODS {
        let out = runtime.buffer(Access::WriteOnly, &[0u32; 8 * 24]).unwrap();
        runtime
            .run(&kernel("where"), &[out.into()], Range::grid(6, 4).in_groups_of(2, 2), method)
            .unwrap();
        let expected = (0..24)
            .map(|at| (at % 6, at / 6))
            .flat_map(|(x, y)| [x % 2, y % 2, x / 2, y / 2, 3, 2, 2, 1]);
        assert_eq!(runtime.read::<u32>(out).unwrap(), Vec::from_iter(expected), "{method:?}");
    }

    // The stacks of the larger groups do not fit in local memory.
    let values = Vec::from_iter((0..256u16).map(f32::from));
    let x = runtime.buffer(Access::ReadOnly, &values).unwrap();
    for (group, method) in [(16, Method::Both), (16, Method::Device), (256, Method::Host)] {
        let sums = runtime.buffer(Access::WriteOnly, &vec![0f32; 256 / group]).unwrap();
        let arguments = [x.into(), sums.into(), Argument::Local(4 * group)];
        runtime
            .run(&kernel("reduce"), &arguments, Range::line(256).in_groups_of(group, 1), method)
            .unwrap();
        let expected = values
            .chunks(group)
            .zip(0u8..)
            .map(|(part, index)| part.iter().sum::<f32>() + f32::from(index));
        assert_eq!(runtime.read::<f32>(sums).unwrap(), Vec::from_iter(expected), "{method:?}");
    }

    let out = runtime.buffer(Access::ReadWrite, &[0i64; 5]).unwrap();
    let block = runtime.buffer(Access::ReadOnly, &Vec::from_iter(100..124)).unwrap();
    let big = (1i64 << 50) + 2;
    let arguments = [out.into(), block.into(), big.into(), (-7i8).into(), 2u16.into()];
    runtime.run(&kernel("types"), &arguments, Range::line(1), Method::Device).unwrap();
    assert_eq!(runtime.read::<i64>(out).unwrap(), [big / -7, big % -7, 102, 255 - 4, 42 + 30 + 7]);
}

#[test]
#[ignore = "needs clang and lld"]
fn aligned_stacks_inline_helpers_and_extreme_vectors_work() {
    const SOURCE: &str = r"
__attribute__((noinline)) inline float twice(float x) { return 2 * x; }

kernel void corners(global float *out, float large, float small) {
    const size_t own = get_global_id(0);
    volatile float16 kept[2];
    kept[own & 1] = (float16)(own);
    barrier(CLK_LOCAL_MEM_FENCE);
    const float16 back = kept[own & 1];
    const float size = length((float2)(3 * large, 4 * large)) / large;
    const float mixed = mix((float4)(0), (float4)(large), 0.5f).x / large;
    vstore4((float4)(twice(back.sf), size, normalize((float2)(small, 0)).x, mixed), own, out);
}
";
    let (kernel, mut runtime) = (build(SOURCE), published());
    let out = runtime.buffer(Access::WriteOnly, &[0f32; 16]).unwrap();
    let arguments = [out.into(), 2f32.powi(70).into(), 2f32.powi(-100).into()];
    runtime
        .run(&kernel("corners"), &arguments, Range::line(4).in_groups_of(4, 1), Method::Host)
        .unwrap();
    let expected = [0.0, 2.0, 4.0, 6.0].map(|twice| [twice, 5.0, 1.0, 0.5]);
    assert_eq!(runtime.read::<f32>(out).unwrap(), expected.as_flattened());
}
