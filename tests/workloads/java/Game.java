// SPDX-License-Identifier: MIT
import org.lwjgl.LWJGLException;
import org.lwjgl.opengl.Display;
import org.lwjgl.opengl.DisplayMode;

/** Game KIND,KIND... ROUNDS: draws with planted stalls, and prints the frame and kind of each. */
public final class Game {
    private static final int FRAMES_BETWEEN = 70;
    private static final int STALL_MS = 50;
    private static final Object ASSETS = new Object();

    private static volatile long sink;
    private static volatile boolean taken;
    private static Object[] world;

    private Game() {
    }

    static void findPaths() {
        for (long end = System.nanoTime() + STALL_MS * 1000000L; System.nanoTime() < end;) {
            for (long i = 0; i < 20000; i++) {
                sink += i;
            }
        }
    }

    static void backOff() throws InterruptedException {
        Thread.sleep(STALL_MS);
    }

    static void loadAssets() {
        synchronized (ASSETS) {
            taken = true;
            findPaths();
        }
    }

    static void waitForAssets() {
        taken = false;
        new Thread(Game::loadAssets, "background-asset-loader").start();
        while (!taken) {
            Thread.yield();
        }
        synchronized (ASSETS) {
            sink++;
        }
    }

    /** It has no room until there has been a full collection. */
    static void spawnEntities() {
        for (int i = 0; i < 2; i++) {
            sink += new byte[(int) (Runtime.getRuntime().maxMemory() / 3)].length;
        }
    }

    static void unloadLevel() {
        System.gc();
    }

    static void stall(String kind) throws InterruptedException {
        switch (kind) {
            case "cpu" -> findPaths();
            case "sleep" -> backOff();
            case "lock" -> waitForAssets();
            case "collect" -> unloadLevel();
            case "allocate" -> spawnEntities();
            default -> new Thread(Game::unloadLevel).start();
        }
    }

    public static void main(String[] words) throws InterruptedException, LWJGLException {
        String[] kinds = words[0].split(",");
        int frames = (kinds.length * Integer.parseInt(words[1]) + 1) * FRAMES_BETWEEN;

        world = new Object[1500000];
        for (int i = 0; i < world.length; i++) {
            world[i] = new int[1];
        }
        Display.setDisplayMode(new DisplayMode(64, 48));
        Display.create();
        for (int frame = 0; frame < frames; frame++) {
            if (frame > 0 && frame % FRAMES_BETWEEN == 0) {
                String kind = kinds[frame / FRAMES_BETWEEN % kinds.length];
                System.out.println(frame + 1 + " " + kind); // creating the display presents once
                stall(kind);
            }
            Thread.sleep(4);
            Display.update();
        }
    }
}
