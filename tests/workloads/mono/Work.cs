// SPDX-License-Identifier: MIT
// Work for a profile. It prints "waiting" and reads a line, so that Mono compiles the rest after an
// attach. With the argument `churn` it then keeps freeing code. With `contend` it waits for another
// thread, draws, and reads another line. Otherwise it mixes C# with native code.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public class Guest : MarshalByRefObject {
    static double sink;

    public void Even(int ms) {
        for (Deadline.Set(ms); Deadline.IsAhead;)
            for (int i = 0; i < Deadline.Batch; i++)
                sink += i;
    }

    public void Odd(int ms) {
        for (Deadline.Set(ms); Deadline.IsAhead;)
            for (int i = 0; i < Deadline.Batch; i++)
                sink -= i;
    }
}

// Code that is called Even is only ever called by RunEven, and Odd by RunOdd.
static class Churn {
    static Action<int> Emit(string name) {
        var method = new DynamicMethod(name, null, new[] { typeof(int) });
        ILGenerator code = method.GetILGenerator();
        Label again = code.DefineLabel();

        code.MarkLabel(again);
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Ldc_I4_1);
        code.Emit(OpCodes.Sub);
        code.Emit(OpCodes.Dup);
        code.Emit(OpCodes.Starg_S, (byte)0);
        code.Emit(OpCodes.Brtrue, again);
        code.Emit(OpCodes.Ret);
        return (Action<int>)method.CreateDelegate(typeof(Action<int>));
    }

    static void Visit(Action<Guest> call) {
        AppDomain domain = AppDomain.CreateDomain("guest");

        call((Guest)domain.CreateInstanceFromAndUnwrap(typeof(Guest).Assembly.Location, "Guest"));
        AppDomain.Unload(domain);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunEven(int rounds) {
        if (rounds > 0)
            Emit("Even")(rounds);
        else
            Visit(guest => guest.Even(200));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunOdd(int rounds) {
        if (rounds > 0)
            Emit("Odd")(rounds);
        else
            Visit(guest => guest.Odd(200));
    }

    // The dynamic methods live for about a millisecond, and the last two for a hundred times that.
    public static void Run() {
        foreach (int rounds in Enumerable.Repeat(2000000, 60).Concat(new[] { 0, 400000000 }))
            foreach (var run in new Action<int>[] { RunEven, RunOdd }) {
                run(rounds);
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
    }
}

static class Contention {
    static readonly object assets = new object();
    static readonly AutoResetEvent taken = new AutoResetEvent(false);

    static void Hold() {
        lock (assets) {
            taken.Set();
            Thread.Sleep(300);
        }
        Thread.Sleep(300);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AwaitLock() {
        lock (assets)
            taken.Reset();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AwaitThread(Thread thread) {
        thread.Join();
    }

    public static void Run() {
        var holder = new Thread(Hold);

        holder.Start();
        taken.WaitOne();
        AwaitLock();
        AwaitThread(holder);

        for (Deadline.Set(300); Deadline.IsAhead; Thread.Sleep(4))
            Window.Present();
        Console.WriteLine("waiting");
        Console.ReadLine();
    }
}

static class Work {
    delegate int Comparer(IntPtr left, IntPtr right);

    [DllImport("libc.so.6")]
    static extern void qsort(int[] items, long count, long size, Comparer compare);

    static int Fibonacci(int n) {
        return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
    }

    static void Count() {
        while (Deadline.IsAhead)
            Fibonacci(25);
    }

    static int Compare(IntPtr left, IntPtr right) {
        return Marshal.ReadInt32(left) - Marshal.ReadInt32(right) + Fibonacci(6) - 8;
    }

    static void SortNatively() {
        while (Deadline.IsAhead)
            qsort(Enumerable.Range(0, 2000).Reverse().ToArray(), 2000, sizeof(int), Compare);
    }

    static void Index() {
        for (var words = new Dictionary<string, int>(); Deadline.IsAhead; words.Clear())
            for (int i = 0; i < 5000; i++)
                words[i.ToString()] = i;
    }

    static void Main(string[] arguments) {
        Window.Open();
        Window.Present();
        Console.WriteLine("waiting");
        Console.ReadLine();

        if (arguments.Contains("churn"))
            Churn.Run();
        else if (arguments.Contains("contend"))
            Contention.Run();
        else
            foreach (var job in new ThreadStart[] { Count, SortNatively, Index }) {
                var thread = new Thread(job) { Name = job.Method.Name };

                Deadline.Set(300);
                thread.Start();
                thread.Join();
            }
        Window.Present();
    }
}
