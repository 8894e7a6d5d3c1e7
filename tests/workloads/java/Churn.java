// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/**
 * Churn COUNT: is busy until it has input. Then it runs so many classes in turn, each unloaded
 * before the next, and prints when.
 */
public final class Churn extends ClassLoader {
    /** Each copy has another number in its method's name. */
    public static final class Script implements Runnable {
        private static long sink;

        static long step000(long value) {
            for (long i = value & 1; i < 500; i++) {
                value = value * 31 + i;
            }
            return value;
        }

        @Override
        public void run() {
            for (long end = System.nanoTime() + 120000000L; System.nanoTime() < end;) {
                sink = step000(sink);
            }
        }
    }

    private Churn() {
    }

    static void runCopy(String code, String name) throws ReflectiveOperationException {
        byte[] bytes = code.replace("step000", name).getBytes(StandardCharsets.ISO_8859_1);
        Class<?> copy = new Churn().defineClass(null, bytes, 0, bytes.length);
        long start = System.nanoTime();

        ((Runnable) copy.getConstructor().newInstance()).run();
        System.out.println(name + " " + start + " " + System.nanoTime());
    }

    static void awaitInput() throws IOException {
        while (System.in.available() == 0) {
            Thread.onSpinWait();
        }
    }

    public static void main(String[] words) throws IOException, ReflectiveOperationException {
        byte[] bytes = Churn.class.getResourceAsStream("Churn$Script.class").readAllBytes();

        awaitInput();
        for (int i = 0; i < Integer.parseInt(words[0]); i++) {
            runCopy(new String(bytes, StandardCharsets.ISO_8859_1), "step" + (100 + i));
            System.gc();
        }
    }
}
