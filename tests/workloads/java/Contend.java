// SPDX-License-Identifier: MIT
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Contend SECONDS HOLD_US KIND...: for each of the kinds `block`, `method` and `lock`, one thread
 * holds a lock for HOLD_US at a time, and two others need it for a moment. It prints a line
 * `FUNCTION WAITS MILLISECONDS` for each function that takes a lock, by the VM's own counts. Other
 * threads wait meanwhile for no lock: in Object.wait, on a condition and in an idle pool.
 */
public final class Contend {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Object MONITOR = new Object();
    private static final Lock LOCK = new ReentrantLock();
    private static final long PAUSE_NS = 50000;

    private static volatile long sink;
    private static long holdNs;
    private static long endNs;

    private Contend() {
    }

    static void work(long ns) {
        for (long end = System.nanoTime() + ns; System.nanoTime() < end;) {
            sink++;
        }
    }

    static void holdBlock() {
        synchronized (MONITOR) {
            work(holdNs);
        }
    }

    static void enterBlock() {
        synchronized (MONITOR) {
            sink++;
        }
    }

    static synchronized void holdMethod() {
        work(holdNs);
    }

    static synchronized void enterMethod() {
        sink++;
    }

    static void holdLock() {
        LOCK.lock();
        work(holdNs);
        LOCK.unlock();
    }

    static void enterLock() {
        LOCK.lock();
        sink++;
        LOCK.unlock();
    }

    static Object awaitNotice() throws InterruptedException {
        Object notice = new Object();
        synchronized (notice) {
            while (System.nanoTime() < endNs) {
                notice.wait(100);
            }
        }
        return null;
    }

    static Object awaitCondition() throws InterruptedException {
        Lock lock = new ReentrantLock();
        Condition condition = lock.newCondition();
        lock.lock();
        while (System.nanoTime() < endNs) {
            condition.awaitNanos(100000000);
        }
        return null;
    }

    static long[] countWaits(boolean parks) {
        ThreadInfo info = THREADS.getThreadInfo(Thread.currentThread().getId());
        return parks ? new long[] {info.getWaitedCount(), info.getWaitedTime()}
                     : new long[] {info.getBlockedCount(), info.getBlockedTime()};
    }

    static Callable<long[]> repeat(Runnable step, boolean parks) {
        return () -> {
            long[] before = countWaits(parks);
            while (System.nanoTime() < endNs) {
                step.run();
                work(PAUSE_NS);
            }
            long[] after = countWaits(parks);
            return new long[] {after[0] - before[0], after[1] - before[1]};
        };
    }

    static Callable<String> start(ExecutorService pool, String name, int threads, Runnable step) {
        List<Future<long[]>> results = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            results.add(pool.submit(repeat(step, name.endsWith("Lock"))));
        }
        return () -> {
            long[] sums = new long[2];
            for (Future<long[]> result : results) {
                sums[0] += result.get()[0];
                sums[1] += result.get()[1];
            }
            return "Contend." + name + " " + sums[0] + " " + sums[1];
        };
    }

    public static void main(String[] words) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(16);
        List<Callable<String>> lines = new ArrayList<>();

        THREADS.setThreadContentionMonitoringEnabled(true);
        countWaits(false);
        holdNs = Long.parseLong(words[1]) * 1000;
        endNs = System.nanoTime() + (long) (Double.parseDouble(words[0]) * 1e9);
        pool.submit(Contend::awaitNotice);
        pool.submit(Contend::awaitCondition);
        pool.submit(() -> sink++);
        for (int i = 2; i < words.length; i++) {
            if (words[i].equals("block")) {
                lines.add(start(pool, "holdBlock", 1, Contend::holdBlock));
                lines.add(start(pool, "enterBlock", 2, Contend::enterBlock));
            } else if (words[i].equals("method")) {
                lines.add(start(pool, "holdMethod", 1, Contend::holdMethod));
                lines.add(start(pool, "enterMethod", 2, Contend::enterMethod));
            } else {
                lines.add(start(pool, "holdLock", 1, Contend::holdLock));
                lines.add(start(pool, "enterLock", 2, Contend::enterLock));
            }
        }
        for (Callable<String> line : lines) {
            System.out.println(line.call());
        }
        pool.shutdown();
    }
}
