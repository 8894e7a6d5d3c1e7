// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/**
 * Garbage STEP...: runs each of the steps `churn`, `collect`, `wait` and `tell`. The last prints
 * the VM's own totals: its collections, the milliseconds of their pauses, and the time.
 */
public final class Garbage {
    private static final List<GarbageCollectorMXBean> BEANS =
        ManagementFactory.getGarbageCollectorMXBeans();
    private static final Object[] WORLD = new Object[1000000];

    private Garbage() {
    }

    static void churn() {
        for (int i = 0; i < 6 * WORLD.length; i++) {
            WORLD[i % WORLD.length] = new int[8];
        }
    }

    /** A concurrent collector has one bean for its cycles, and one for the pauses in them. */
    static void tell() {
        long count = 0;
        long pauses = 0;
        for (GarbageCollectorMXBean bean : BEANS) {
            count += bean.getName().endsWith("Pauses") ? 0 : bean.getCollectionCount();
            pauses += bean.getName().endsWith("Cycles") ? 0 : bean.getCollectionTime();
        }
        System.out.println(new StringBuilder().append(count).append(' ').append(pauses).append(' ')
                           .append(System.nanoTime()));
    }

    public static void main(String[] steps) throws IOException {
        for (String step : steps) {
            if (step.equals("churn")) {
                churn();
            } else if (step.equals("collect")) {
                System.gc();
            } else if (step.equals("wait")) {
                System.out.println("waiting");
                System.in.read();
            } else {
                tell();
            }
        }
        Runtime.getRuntime().halt(0);
    }
}
