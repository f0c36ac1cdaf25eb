// Runs any pixel program from its steps in the table, with the arithmetic of the generated code. A thread
// makes a few pixels. The caller defines a constant for each operation, and the cases of `ARITHMETIC`.

INLINE void interpret(const Program& program, const Operand* inputs, const Step* steps, u32 count, u32 y, u32 x) {
    f32 values[REGISTERS];
    const Image& output = program.output;
#pragma unroll 1
    for (u32 n = 0; n < count; ++n) {
        const Step step = steps[n];
        const f32 a = values[step.operands[0]], b = values[step.operands[1]];
        const u32 first = step.numbers[0], second = step.numbers[1];
        f32 value = 0.0f;
        switch (step.operation) {
            case CONSTANT: value = __uint_as_float(first); break;
            case PARAM: value = program.params[first]; break;
            case COLUMN: value = x; break;
            case ROW: value = y; break;
            case HERE: value = here<Any>(inputs[first], y, x, second); break;
            case LOAD: value = anywhere<Any>(inputs[first], a, b, second); break;
            case TABLE: value = program.params[first + index(a, second)]; break;
            case RANDOM: value = noise(program, first, a, b, second); break;
            case SELECT: value = a != 0.0f ? b : values[step.operands[2]]; break;
            case ROUND_TRIP: value = to_f32(converted_to(first, boxed(a))); break;
            case STORE:
                global<Any>(output.address)[y * output.row_stride + x * output.column_stride + first * output.channel_stride] = boxed(a);
                continue;
            ARITHMETIC
        }
        values[step.target] = value;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const InterpreterJob job = find_job<InterpreterJob>(table, launch, block);
    const Program program = open_program(table, job.program);
#pragma unroll 1
    for (u32 turn = 0; turn < PIXELS / THREADS; ++turn) {
        const u32 pixel = block * PIXELS + turn * THREADS + threadIdx.x;
        const u32 y = pixel / program.output.width, x = pixel % program.output.width;
        if (y >= program.output.height) return;
        interpret(program, in_table<Operand>(table, job.program.inputs_at), in_table<Step>(table, job.steps_at), job.steps, y, x);
    }
}
