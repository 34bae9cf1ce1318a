//! scratch
use rand::RngExt; use rand_distr::StandardNormal; use smooth::*; use std::time::Instant;
fn t<T>(f: impl Fn()->T)->(T,f64){ let mut best=1e9f64; let mut r=None; for _ in 0..3 { let s=Instant::now(); r=Some(f()); best=best.min(s.elapsed().as_secs_f64()*1e3); if best>150. {break} } (r.unwrap(),best)}
fn main(){
 let a:Vec<String>=std::env::args().collect(); let n:usize=a[2].parse().unwrap(); let reps:usize=a.get(4).map_or(1,|s|s.parse().unwrap());
 let mut rng=stat_math::random::fast_stream(1.into(),0);
 let z:Vec<f64>=(0..n).map(|_|rng.sample(StandardNormal)).collect(); let u:Vec<f64>=(0..n).map(|_|rng.random()).collect(); let e:Vec<f64>=(0..n.min(2000000)).map(|_|rng.sample(StandardNormal)).collect();
 if a[1]=="e" { for d in [Degree::Constant,Degree::Linear,Degree::Quadratic] { for sd in [0.1,2.] { let mut v=vec![]; for _ in 0..25 { let x:Vec<f64>=(0..n).map(|_|10.*rng.random::<f64>()).collect(); let y:Vec<f64>=x.iter().map(|x|(2.*x).sin()+sd*rng.sample::<f64,_>(StandardNormal)).collect(); let p=Pairs::new(&x,&y).unwrap(); let r=p.regression().degree(d).at(&[1.]); let h=r.clone().fit().unwrap().bandwidth();
  let m=|f:f64|{ let hh=h*f; let mut o:Vec<usize>=(0..n).collect(); o.sort_by(|&a,&b|x[a].total_cmp(&x[b])); let (x,y):(Vec<f64>,Vec<f64>)=o.iter().map(|&i|(x[i],y[i])).unzip(); let mut tot=0.; for i in 0..n { let (mut s,mut t)=([0.;5],[0.;3]); for j in x.partition_point(|&v|v<x[i]-6.5*hh)..x.partition_point(|&v|v<x[i]+6.5*hh) { if j==i{continue} let u=(x[j]-x[i])/hh; let mut w=stat_math::vector::exp(-u*u/2.); for k in 0..5 {s[k]+=w; if k<3{t[k]+=w*y[j]} w*=u} } let c=match d as u8{0=>[1.,0.,0.],1=>[s[2],-s[1],0.],_=>[s[2]*s[4]-s[3]*s[3],s[2]*s[3]-s[1]*s[4],s[1]*s[3]-s[2]*s[2]]}; tot+=(y[i]-(c[0]*t[0]+c[1]*t[1]+c[2]*t[2])/(c[0]*s[0]+c[1]*s[1]+c[2]*s[2])).powi(2)} tot};
  let (a,b,c)=(m((-0.01f64).exp()),m(1.),m(0.01f64.exp())); v.push(((a-c)/(2.*(a+c-2.*b))).abs()); } v.sort_by(f64::total_cmp); println!("{d:?} {sd} median {:.3}% top {:.3?}",v[12],&v[22..]); }} return }
 let reg=a[1].starts_with('r');
 for name in ["plain","outlier","round1","round3","zeros","logn1","logn2","cauchy","clusters"] {
  if a.get(3).is_some_and(|s|s!="all"&&s!=name){continue}
  let x:Vec<f64>=(0..n).map(|i|{let b=if reg {10.*u[i]} else if u[i]<0.3{-2.+0.5*z[i]}else{1.+1.2*z[i]}; match name{"plain"=>b,"outlier"=>if i==5{1e9}else{b},"round1"=>(b*10.).round()/10.,"round3"=>(b*1e3).round()/1e3,"zeros"=>if z[(i+1)%n]>0.5{0.}else{b},"logn1"=>z[i].exp(),"logn2"=>(2.*z[i]).exp(),"cauchy"=>(3.141592653589793*(u[i]-0.5)).tan(),_=>b+1e5*(i%3) as f64}}).collect();
  for _ in 0..reps { print!("{name:9}");
  if reg { let y:Vec<f64>=x.iter().zip(&e).map(|(x,e)|(2.*x).sin()+0.5*e).collect();
   print!(" sort {:5.1}",t(||Pairs::new(&x,&y).unwrap()).1);
   let all=[(Degree::Linear,Kernel::Gaussian),(Degree::Quadratic,Kernel::Gaussian),(Degree::Linear,Kernel::Epanechnikov),(Degree::Linear,Kernel::Rectangular)];
   for &(d,k) in &all[..if a[1]=="rr"{4}else{1}] { let (c,ms)=t(||Pairs::new(&x,&y).unwrap().regression().degree(d).kernel(k).fit().unwrap()); print!(" | {ms:6.1}ms h {:.5} mse {:.5} pts {} scan {}",c.bandwidth(),c.cv_mse().unwrap(),c.x().len(),c.scores().len()); }
  } else {
   print!(" nrd0 {:5.1}",t(||Sample::new(&x).unwrap().bandwidth(Rule::Nrd0)).1);
   let all=[(Bandwidth::Auto,Kernel::Gaussian),(Rule::Sj.into(),Kernel::Gaussian),(Bandwidth::Auto,Kernel::Epanechnikov),(Rule::Ucv.into(),Kernel::Gaussian)];
   for &(b,k) in &all[..if a[1]=="dd"{4}else{2}] { let (d,ms)=t(||Sample::new(&x).unwrap().density().bandwidth(b).kernel(k).estimate()); match d {Ok(d)=>print!(" | {ms:6.1}ms h {:.3e} pts {:5}",d.bandwidth(),d.x().len()),Err(_)=>print!(" | {ms:6.1}ms none")} }
  } println!(); }
 }
}
