// SPDX-License-Identifier: MIT

// compute-go STEP... calls OpenCL from goroutines whose stacks grow and move. Its steps make just
// the calls named, and nothing is released.
//
//	open      clGetPlatformIDs, clGetDeviceIDs, clCreateContext, clCreateCommandQueue,
//	          clCreateBuffer (1 MiB), clCreateProgramWithSource, clBuildProgram, clCreateKernel
//	          (scale), clSetKernelArg
//	launch=N  N times, spread over 4 goroutines: clEnqueueNDRangeKernel (global size 4096, local
//	          size 64, no event), clFinish. Prints "done".
//	wait      print "waiting" and read a line
package main

// #cgo LDFLAGS: -lOpenCL
// #define CL_TARGET_OPENCL_VERSION 120
// #include <CL/cl.h>
import "C"

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

const (
	goroutines = 4
	source     = `__kernel void scale(__global uint *data) { data[get_global_id(0)] *= 3; }`
)

var (
	queue  C.cl_command_queue
	kernel C.cl_kernel
)

func check(call string, result C.cl_int) {
	if result != C.CL_SUCCESS {
		log.Fatalf("%s gave %d", call, result)
	}
}

func open() {
	var platform C.cl_platform_id
	var device C.cl_device_id
	var result C.cl_int

	check("clGetPlatformIDs", C.clGetPlatformIDs(1, &platform, nil))
	check("clGetDeviceIDs", C.clGetDeviceIDs(platform, C.CL_DEVICE_TYPE_ALL, 1, &device, nil))
	context := C.clCreateContext(nil, 1, &device, nil, nil, &result)
	check("clCreateContext", result)
	queue = C.clCreateCommandQueue(context, device, 0, &result)
	check("clCreateCommandQueue", result)
	buffer := C.clCreateBuffer(context, C.CL_MEM_READ_WRITE, 1<<20, nil, &result)
	check("clCreateBuffer", result)
	text := C.CString(source)
	program := C.clCreateProgramWithSource(context, 1, &text, nil, &result)
	check("clCreateProgramWithSource", result)
	check("clBuildProgram", C.clBuildProgram(program, 1, &device, nil, nil, nil))
	kernel = C.clCreateKernel(program, C.CString("scale"), &result)
	check("clCreateKernel", result)
	check("clSetKernelArg", C.clSetKernelArg(kernel, 0, C.sizeof_cl_mem, unsafe.Pointer(&buffer)))
}

// descend launches from below depth frames.
//
//go:noinline
func descend(depth int) byte {
	var ballast [256]byte

	if depth > 0 {
		ballast[depth%len(ballast)] = byte(depth)
		return ballast[descend(depth-1)]
	}
	global, local := C.size_t(4096), C.size_t(64)
	check("clEnqueueNDRangeKernel",
		C.clEnqueueNDRangeKernel(queue, kernel, 1, nil, &global, &local, 0, nil, nil))
	check("clFinish", C.clFinish(queue))
	return 0
}

func launch(count int) {
	var group sync.WaitGroup

	for first := 0; first < goroutines; first++ {
		group.Add(1)
		go func(first int) {
			defer group.Done()
			for i := first; i < count; i += goroutines {
				round := i / goroutines % 8
				descend(64 << round)
				if round == 7 {
					runtime.GC() // Shrinks the stack, so that it has to grow again.
				}
			}
		}(first)
	}
	group.Wait()
	fmt.Println("done")
}

func main() {
	input := bufio.NewScanner(os.Stdin)

	log.SetFlags(0)
	for _, word := range os.Args[1:] {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "open":
			open()
		case "launch":
			count, err := strconv.Atoi(value)
			if err != nil {
				log.Fatal(err)
			}
			launch(count)
		case "wait":
			fmt.Println("waiting")
			input.Scan()
		default:
			log.Fatalf("there is no step %s", name)
		}
	}
}
