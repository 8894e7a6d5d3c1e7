// SPDX-License-Identifier: MIT
import java.io.IOException;

/**
 * Inlined SECONDS [wait]: most of the time goes to `scramble`, which the compilers inline
 * into `simulate`. It has no call and no loop, so it lacks the points that they always record.
 */
public final class Inlined {
    private static long sink;

    private Inlined() {
    }

    static long scramble(long value) {
        value = (value ^ value >>> 31) * value;
        value = (value ^ value >>> 29) * value;
        value = (value ^ value >>> 27) * value;
        value = (value ^ value >>> 25) * value;
        value = (value ^ value >>> 23) * value;
        value = (value ^ value >>> 21) * value;
        value = (value ^ value >>> 19) * value;
        return (value ^ value >>> 17) * value;
    }

    /** This is cheap, and has the first recorded point after `scramble`. */
    static long settle(long value) {
        do {
            value >>>= 33;
        } while (value > 1L << 32);
        return value;
    }

    static void simulate() {
        for (int i = 0; i < 1000; i++) {
            sink += settle(scramble(sink + i));
        }
    }

    static void repeat(double seconds) {
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end;) {
            simulate();
        }
    }

    public static void main(String[] words) throws IOException {
        if (words.length > 1) {
            repeat(0.2);
            System.out.println("waiting");
            System.in.read();
        }
        repeat(Double.parseDouble(words[0]));
    }
}
