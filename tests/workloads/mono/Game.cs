// SPDX-License-Identifier: MIT
// A small game that stutters on purpose. With the arguments ROUNDS [PLANT...] it plants each kind of
// stall, or those that are named, so many times. It prints "waiting" and reads a line before its
// first frame, and prints "FRAME CAUSE FUNCTION" for each stall.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace World {
    class Node {
        public Node Left, Right;

        public static Node Grow(int depth) {
            return depth == 0 ? null : new Node { Left = Grow(depth - 1), Right = Grow(depth - 1) };
        }
    }

    static class Physics {
        public static double Sink;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Integrate() {
            while (Deadline.IsAhead)
                for (int i = 0; i < Deadline.Batch; i++)
                    Sink = Sink * 0.5 + i;
        }

        public static int Descend(int depth) {
            try {
                return depth > 0 ? Descend(depth - 1) + 1 : Collide();
            } finally {
                Sink++;
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Collide() {
            int hits = 0;
            while (Deadline.IsAhead)
                for (int i = 0; i < Deadline.Batch; i++)
                    hits += i % 7;
            return hits;
        }
    }

    class Grid<T> {
        public class Cell {
            public T Item;

            [MethodImpl(MethodImplOptions.NoInlining)]
            public void Flood<U>(U with) {
                while (Deadline.IsAhead)
                    for (int i = 0; i < Deadline.Batch; i++)
                        Physics.Sink += i;
            }
        }
    }

    static class Scripts {
        public static IEnumerable<int> Patrol() {
            while (Deadline.IsAhead)
                for (int i = 0; i < Deadline.Batch; i++)
                    Physics.Sink -= i;
            yield return 1;
        }

        public static Action OnHit(int damage) {
            return () => {
                while (Deadline.IsAhead)
                    for (int i = 0; i < Deadline.Batch; i++)
                        Physics.Sink += damage;
            };
        }

        // The time goes to the class library.
        public static void SortSprites() {
            var random = new Random(1);
            var depths = new byte[20000];
            while (Deadline.IsAhead) {
                random.NextBytes(depths);
                Array.Sort(depths);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void BackOff() {
            Thread.Sleep(40);
        }

        // The time goes to Mono's compiler.
        public static void LoadMods() {
            while (Deadline.IsAhead) {
                var method = new DynamicMethod("Mod", typeof(double), new[] { typeof(double) });
                ILGenerator code = method.GetILGenerator();
                code.Emit(OpCodes.Ldarg_0);
                for (int i = 0; i < 1000; i++) {
                    code.Emit(OpCodes.Ldarg_0);
                    code.Emit(OpCodes.Mul);
                }
                code.Emit(OpCodes.Ret);
                method.CreateDelegate(typeof(Func<double, double>));
            }
        }
    }

    // This runs in a domain of its own.
    public class Plugin : MarshalByRefObject {
        public void Think(int ms) {
            for (Deadline.Set(ms); Deadline.IsAhead;)
                for (int i = 0; i < Deadline.Batch; i++)
                    Physics.Sink += i;
        }
    }

    static class Heap {
        static Node world, young;

        public static void Fill() {
            world = Node.Grow(20);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Collect() {
            do
                GC.Collect();
            while (Deadline.IsAhead);
        }

        // SGen's time goes to copying the nodes, which survive. Boehm's goes to marking the world.
        public static void Spawn() {
            bool copies = GC.MaxGeneration > 0;
            for (int before = GC.CollectionCount(0);
                 GC.CollectionCount(0) == before || (copies && Deadline.IsAhead);)
                if (copies)
                    young = new Node { Left = young, Right = Node.Grow(8) };
                else
                    GC.KeepAlive(new byte[16000]);
            young = null;
        }
    }

    static class Loader {
        static readonly object assets = new object();
        static readonly AutoResetEvent wanted = new AutoResetEvent(false);
        static readonly AutoResetEvent begun = new AutoResetEvent(false);
        static Action job;
        static volatile bool isDone;

        public static void Start() {
            new Thread(Serve) { Name = "loader-of-all-assets", IsBackground = true }.Start();
        }

        static void Serve() {
            while (wanted.WaitOne())
                lock (assets) {
                    begun.Set();
                    job();
                    isDone = true;
                }
        }

        static void Order(Action what) {
            job = what;
            isDone = false;
            wanted.Set();
            begun.WaitOne();
        }

        static void Inflate() {
            while (Deadline.IsAhead)
                for (int i = 0; i < Deadline.Batch; i++)
                    Physics.Sink += i;
        }

        public static void AwaitAssets() {
            Order(Inflate);
            lock (assets)
                Physics.Sink++;
        }

        // The loader collects, and Mono stops this thread in C# or in native code.
        public static void BeStopped(bool inNativeCode) {
            Order(Heap.Collect);
            while (!isDone)
                if (inNativeCode)
                    usleep(200);
        }

        [DllImport("libc.so.6")] static extern int usleep(int us);
    }
}

static class Game {
    const int Every = 25, PeriodMs = 4;

    class Plant {
        public string Name, Truth;
        public Action<int> Stall;
    }

    static readonly List<Plant> plants = new List<Plant>();
    static int frames;

    static void Offer(string name, string truth, Action<int> stall) {
        plants.Add(new Plant { Name = name, Truth = truth, Stall = stall });
    }

    static void OfferAll() {
        var plugin = (World.Plugin)AppDomain.CreateDomain("plugin").CreateInstanceFromAndUnwrap(
            typeof(Game).Assembly.Location, "World.Plugin");

        plugin.Think(0);
        Offer("cpu", "cpu World.Physics.Integrate", ms => World.Physics.Integrate());
        Offer("deep", "cpu World.Physics.Collide", ms => World.Physics.Descend(100));
        Offer("generic", "cpu World.Grid.Cell.Flood", ms => new World.Grid<string>.Cell().Flood(ms));
        Offer("iterator", "cpu World.Scripts.Patrol",
              ms => World.Scripts.Patrol().GetEnumerator().MoveNext());
        Offer("lambda", "cpu World.Scripts.OnHit [lambda]", ms => World.Scripts.OnHit(ms)());
        Offer("library", "cpu World.Scripts.SortSprites", ms => World.Scripts.SortSprites());
        Offer("sleep", "sleep World.Scripts.BackOff", ms => World.Scripts.BackOff());
        Offer("lock", "cpu World.Loader.Inflate", ms => World.Loader.AwaitAssets());
        Offer("domain", "cpu World.Plugin.Think", plugin.Think);
        Offer("jit", "cpu World.Scripts.LoadMods", ms => World.Scripts.LoadMods());

        // Boehm's parallel marker takes more stack than gfxmon copies, and so hides its caller.
        Offer("collect", GC.MaxGeneration > 0 ? "gc World.Heap.Collect" : "gc -",
              ms => World.Heap.Collect());
        Offer("allocate", "gc -", ms => World.Heap.Spawn());
        Offer("safepoint", "gc -", ms => World.Loader.BeStopped(false));
        Offer("signal", "gc -", ms => World.Loader.BeStopped(true));
    }

    static void Play(int count) {
        for (; count > 0; count--, frames++) {
            Thread.Sleep(PeriodMs);
            Window.Present();
        }
    }

    static void Main(string[] arguments) {
        OfferAll();
        if (arguments.Length > 1)
            plants.RemoveAll(plant => Array.IndexOf(arguments, plant.Name) < 0);
        World.Heap.Fill();
        World.Loader.Start();
        GC.Collect();
        Window.Open();
        Console.WriteLine("waiting");
        Console.ReadLine();

        Play(8 * Every);
        for (int i = 0; i < int.Parse(arguments[0]) * plants.Count; i++) {
            Plant plant = plants[i % plants.Count];
            int ms = 30 + i * 13 % 50;

            Console.WriteLine("{0} {1}", frames, plant.Truth);
            Deadline.Set(ms);
            plant.Stall(ms);
            Play(Every);
        }
    }
}
