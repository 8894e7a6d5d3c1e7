// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.Deflater;

/** Work SECONDS [wait]: several threads that compute, allocate and call native code. */
public final class Work {
    private static volatile long sink;
    private static volatile boolean done;

    private Work() {
    }

    /** Small enough to be inlined into its caller. A loop over a long keeps its safepoint. */
    static long mix(long value) {
        for (long i = value & 3; i < 2000; i++) {
            value = value * 6364136223846793005L + (value >>> 29);
        }
        return value;
    }

    static long simulate(long seed) {
        return mix(seed) + 1;
    }

    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int index() {
        Map<String, Integer> words = new HashMap<>();
        for (int i = 0; i < 2000; i++) {
            words.merge("word" + i % 700, 1, Integer::sum);
        }
        return words.size();
    }

    static int compress(byte[] bytes) {
        Deflater deflater = new Deflater();
        deflater.setInput(bytes);
        deflater.finish();
        int size = deflater.deflate(new byte[bytes.length]);
        deflater.end();
        return size;
    }

    static Thread start(String name, Runnable step) {
        Thread thread = new Thread(() -> {
            while (!done) {
                step.run();
            }
        }, name);
        thread.start();
        return thread;
    }

    public static void main(String[] words) throws IOException, InterruptedException {
        byte[] bytes = new byte[1 << 16];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (i * i >> 9);
        }

        List<Thread> threads = new ArrayList<>();
        threads.add(start("physics-simulation-worker", () -> sink = simulate(sink)));
        threads.add(start("Z\u00e4hler \ud83d\udc07", () -> sink += fibonacci(22)));
        threads.add(start("archiv\u00e9", () -> sink += compress(bytes)));
        if (words.length > 1) {
            System.out.println("waiting");
            new BufferedReader(new InputStreamReader(System.in)).readLine();
        }

        long end = System.nanoTime() + (long) (Double.parseDouble(words[0]) * 1e9);
        while (System.nanoTime() < end) {
            sink += index();
        }
        done = true;
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
