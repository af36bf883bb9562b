//! A product on safe slices. With an argument, `c` is one element too short.

#[inline(never)]
fn k_product(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

fn main() {
    let n = std::hint::black_box(70);
    let a: Vec<f64> = (0..n * n).map(|i| 1.0 / (i + 1) as f64).collect();
    let mut c = vec![0.0; n * n + 1 - std::env::args().len()];
    k_product(n, &a, &a, &mut c);
    println!("{:?}", c.iter().sum::<f64>());
}
